// Systems that are unlike the suite's.
#pragma once

#include <string>
#include <variant>

#include <halosolve/halosolve.hpp>

namespace halosolve::bench {

// This rank's rows, with ascending columns.
template <class T>
struct Input {
    Partition rows;
    HostRows<T> entries;
    int block_size = 1;
    std::vector<double> coordinates{};
};

using AnyInput = std::variant<Input<double>, Input<Complex<double>>>;

// `name` is a file, a problem of the gallery, or one of these with about n rows:
//
//   plate:n      five points on a rectangle, with varying coefficients
//   tets:n       linear tetrahedra on jittered points with random diagonals, along a Z-curve
//   shuffled:n   the same in random order
//   blocksK:n    the same as tets, with K coupled unknowns at each node
//   waves:n      the same as tets, with a complex diagonal
//   wells:n      seven points on a cube, with 20 wells and an aquifer, whose rows are long
//   powerlaw:n   random columns, in rows whose lengths follow a power law
AnyInput make_input(const Context& context, const std::string& name);

// All of those kinds, and two of the gallery's, with about so many rows.
std::vector<std::string> generated_inputs(GlobalIndex rows);

}  // namespace halosolve::bench
