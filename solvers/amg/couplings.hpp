// How strongly two nodes are coupled, which decides the aggregates and the pattern of the interpolation.
#pragma once

#include <halosolve/solvers/amg/scaling.hpp>

namespace halosolve::amg {

// Between scalar unknowns whose smooth error is constant, an entry couples if its sign is opposite to the diagonal's.
// Otherwise the coupling is the norm of the block's leading `size` rows and columns.
struct Coupling {
    int size = 0;  // 0 for the first kind
    const double* scales = nullptr;
    const double* weights = nullptr;  // of A's rows, if they have any; see row_weights.hpp
    // A node with a longer row is a hub, such as a well. It is the root of an aggregate that takes no strong
    // neighbours, and its row of P is not smoothed. So nothing need walk along its row, and no aggregate spans all that
    // it touches.
    Offset longest_row = max_local_size;

    HALOSOLVE_HD double sign(Index i) const { return size == 0 && scales[i] < 0 ? -1 : 1; }
    HALOSOLVE_HD double operator()(double sign_of_row, const double* block, int width) const {
        if (size == 0) return -sign_of_row * *block;
        double largest = 0, sum = 0;
        for (int a = 0; a < size; ++a) {
            for (int b = 0; b < size; ++b) largest = greater(largest, std::fabs(block[a * width + b]));
        }
        const double unit = largest > 0 ? 1 / largest : 0;  // the squares themselves could overflow
        for (int a = 0; a < size; ++a) {
            for (int b = 0; b < size; ++b) sum += squared(unit * block[a * width + b]);
        }
        return largest * std::sqrt(sum);
    }
};

// A node's couplings, summed for each of the aggregates next to it. Past a dozen, a new one replaces the weakest.
template <class Key>
struct Tally {
    static constexpr int capacity = 12;
    Key keys[capacity];
    double sums[capacity];
    int count = 0;

    HALOSOLVE_HD void add(Key key, double coupling) {
        int k = count;
        for (int other = 0; other < count; ++other) k -= (k - other) & -static_cast<int>(keys[other] == key);
        if (k < count) {
            sums[k] += coupling;
            return;
        }
        if (count < capacity) {
            ++count;
        } else {
            k = 0;
            for (int other = 1; other < capacity; ++other) k = sums[other] < sums[k] ? other : k;
            if (sums[k] >= coupling) return;
        }
        keys[k] = key;
        sums[k] = coupling;
    }

    // Moves each sum a little at random, so that ties have no drift.
    HALOSOLVE_HD void break_ties(GlobalIndex salt) {
        std::uint64_t bits = hash(salt);
        for (int k = 0; k < count; ++k, bits >>= 5) sums[k] *= 1 + 3e-5 * static_cast<int>(bits & 31);
    }

    // The place of the largest sum above `least`, or -1.
    HALOSOLVE_HD int strongest(double least) const {
        int best = -1;
        for (int k = 0; k < count; ++k) {
            best += (k - best) & -static_cast<int>(sums[k] > least);
            least = greater(least, sums[k]);
        }
        return best;
    }
};

}  // namespace halosolve::amg
