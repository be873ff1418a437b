// Lists the terms of some rows of a sparse product A B, so that they can be sorted.
#pragma once

#include <halosolve/kernels/select.hpp>
#include <halosolve/storage/block_rows.hpp>

namespace halosolve::gpu {

// The rows of A with more than `longest` entries, and some others.
struct ChosenRows {
    const Offset* offsets;
    Offset rows, longest;
    SubsetView others;

    HALOSOLVE_HD Offset row_of(Offset e) const { return lower_bound(offsets, rows, e + 1) - 1; }
    // Whether an entry is in one of them.
    HALOSOLVE_HD bool operator()(Offset e) const {
        const Offset row = row_of(e);
        return offsets[row + 1] - offsets[row] > longest || others.contains(row);
    }
};

// The product of an entry of A and one of B.
struct ProductTerm {
    Offset row, left;
    Index right, column;  // its place in its row of B, and its column
};

struct CountTerms {
    const Offset* entries;
    PatternRows A, B;
    Offset* counts;

    HALOSOLVE_HD Offset operator()(Offset i) const {
        const Index k = A.indices[entries[i]];
        return counts[i] = B.offsets[k + 1] - B.offsets[k];
    }
};

template <class Visit>
struct VisitTerms {
    ChosenRows chosen;
    const Offset *entries, *starts;
    PatternRows A, B;
    Visit visit;

    HALOSOLVE_HD void operator()(Offset i) const {
        const Offset e = entries[i], row = chosen.row_of(e);
        const Index* columns = B.indices + B.offsets[A.indices[e]];
        warp::sum(starts[i + 1] - starts[i], [&](Offset f) {
            visit(starts[i] + f, ProductTerm{row, e, static_cast<Index>(f), columns[f]});
        });
    }
};

// They are numbered in the order of A's entries.
class ProductTerms {
public:
    ProductTerms(const Stream& stream, ChosenRows chosen, Offset entries_of_a, PatternRows A, PatternRows B)
        : chosen_(chosen),
          A_(A),
          B_(B),
          entries_(compact<Offset>(stream, entries_of_a, select(stream, entries_of_a, chosen), TheIndex{})),
          starts_(stream, entries_.size() + 1),
          size_(for_each(stream, entries_.size(), CountTerms{entries_.data(), A, B, starts_.data()})) {
        counts_to_offsets(starts_);
    }

    Offset size() const { return size_; }
    // Calls visit(number, term).
    template <class Visit>
    void each(const Visit& visit) const {
        for_each_warp(starts_.stream(), entries_.size(),
                      VisitTerms<Visit>{chosen_, entries_.data(), starts_.data(), A_, B_, visit});
    }

private:
    ChosenRows chosen_;
    PatternRows A_, B_;
    Buffer<Offset> entries_, starts_;
    Offset size_;
};

template <class Key>
struct StartsRun {
    const Key* keys;
    HALOSOLVE_HD bool operator()(Offset i) const { return i == 0 || keys[i] != keys[i - 1]; }
};

}  // namespace halosolve::gpu
