// The types of the array utilities, and the conversions between them that the library is compiled for.
#pragma once

#include <halosolve/storage/scalar.hpp>

#define HALOSOLVE_FOR_INTEGERS(X) X(std::int32_t) X(std::int64_t)

// Calls X(from, to) for each pair.
#define HALOSOLVE_FOR_CONVERSIONS(X)        \
    HALOSOLVE_TO_REALS(X, std::int32_t)     \
    HALOSOLVE_TO_REALS(X, std::int64_t)     \
    HALOSOLVE_TO_REALS(X, float)            \
    HALOSOLVE_TO_REALS(X, double)           \
    HALOSOLVE_TO_COMPLEX(X, float)          \
    HALOSOLVE_TO_COMPLEX(X, double)         \
    HALOSOLVE_TO_COMPLEX(X, Complex<float>) \
    HALOSOLVE_TO_COMPLEX(X, Complex<double>)
#define HALOSOLVE_TO_REALS(X, From) X(From, std::int32_t) X(From, std::int64_t) X(From, float) X(From, double)
#define HALOSOLVE_TO_COMPLEX(X, From) X(From, Complex<float>) X(From, Complex<double>)
