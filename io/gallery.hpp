// Model problems on an n x n x n grid, which each rank builds for its own rows.
#pragma once

#include <string_view>
#include <vector>

#include <halosolve/distribution/entries.hpp>
#include <halosolve/distribution/vector.hpp>

namespace halosolve {

// This rank's share of a square system. The entries do not depend on the number of ranks.
struct GalleryProblem {
    Partition rows;            // a node's unknowns are all on one rank
    HostRows<double> entries;  // with ascending columns
    std::vector<double> b;
    int block_size = 1;               // unknowns per node
    std::vector<double> coordinates;  // for elasticity: x, y and z of each of this rank's nodes
};

// `name` is a problem and its n, as in "diffusion:200". The problems are poisson7, poisson27, diffusion, stretched,
// convection, cloud and elasticity. Collective.
GalleryProblem gallery_problem(const Context& context, std::string_view name);

// A vector for each axis, as a Solver takes them; none if the problem has no coordinates. Collective.
std::vector<Vector<double>> coordinates_of(const GalleryProblem& problem);

// A number in [0, 1) that depends only on its arguments. Each channel, 0 to 7, is a sequence of its own.
constexpr double hashed_uniform(GlobalIndex index, int channel) {
    // SplitMix64 (Steele, Lea and Flood), jumped to its place in the sequence.
    std::uint64_t bits = (static_cast<std::uint64_t>(index) * 8 + channel + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    bits ^= bits >> 31;
    return static_cast<double>(bits >> 11) * 0x1p-53;
}

}  // namespace halosolve
