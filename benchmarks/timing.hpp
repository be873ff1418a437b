// Benchmarks time their work with time_seconds() and microseconds().
#pragma once

#include <halosolve/distribution/timing.hpp>
