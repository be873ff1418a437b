// The flags that say what a file does not say for itself.
#pragma once

#include <halosolve/io/object.hpp>

#include "flags.hpp"

namespace halosolve::cli {

void add_read_flags(std::vector<Flag>& flags, ReadOptions& target);

}  // namespace halosolve::cli
