// Sums along the rows that a matrix stores apart, in pieces that each take a warp.
#pragma once

#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/sparse_view.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

template <class V, class T>
struct Times {
    const T* x;
    HALOSOLVE_HD T operator()(Index /*row*/, Index /*k*/, Index column, const V& value) const {
        return static_cast<T>(value) * x[column];
    }
};

template <class Term, class T>
using RowSumOf = SumOf<Term, Index, Index, Index, T&>;

// The sums of the long rows, which are worked out before the main loop.
template <class RowSum>
struct LongSums {
    SubsetView members;
    const RowSum* sums;

    HALOSOLVE_HD RowSum complete(Index row, RowSum sum) const {
        if constexpr (is_nothing<RowSum>)
            return sum;
        else
            return members.contains(row) ? sums[members.position(row)] : sum;
    }
};

template <class T, class Term>
struct SumPiece {
    LongRowsView<T> A;
    Term term;

    HALOSOLVE_HD void operator()(Offset piece) const {
        constexpr Offset length = LongRowsView<T>::piece_length;
        const Offset i = A.row_of_piece[piece];
        const Offset skipped = (piece - A.first_piece[i]) * length, first = A.entries.offsets[i] + skipped;
        const Index row = A.rows[i];
        const auto sum = warp::sum(lesser(length, A.entries.offsets[i + 1] - first), [&](Offset k) {
            return call(term, row, static_cast<Index>(skipped + k), A.entries.indices[first + k],
                        A.entries.values[first + k]);
        });
        warp::once([&] { static_cast<RowSumOf<Term, T>*>(A.sums)[A.count + piece] = sum; });
    }
};

template <class RowSum>
struct JoinPieces {
    const Offset* first_piece;
    const RowSum* pieces;
    RowSum* rows;

    HALOSOLVE_HD void operator()(Offset i) const {
        const Offset first = first_piece[i];
        const RowSum sum = warp::sum(first_piece[i + 1] - first, [&](Offset k) { return pieces[first + k]; });
        warp::once([&] { rows[i] = sum; });
    }
};

template <class T, class Term>
LongSums<RowSumOf<Term, T>> sum_long_rows(const SparseView<T>& A, const Term& term) {
    using RowSum = RowSumOf<Term, T>;
    static_assert(sizeof(RowSum) <= LongRowsView<T>::max_sum_bytes);
    const LongRowsView<T>& rows = A.long_rows;
    auto* sums = static_cast<RowSum*>(rows.sums);
    for_each_warp(A.stream, rows.pieces, SumPiece<T, Term>{rows, term});
    if constexpr (!is_nothing<RowSum>) {
        for_each_warp(A.stream, rows.count, JoinPieces<RowSum>{rows.first_piece, sums + rows.count, sums});
    }
    return {rows.members, sums};
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
