// Sums over the rows of each region, across the ranks and in a fixed order.
#pragma once

#include <halosolve/distribution/regions.hpp>
#include <halosolve/kernels/for_each.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

template <class W>
struct RegionArrays {
    const Origin* rows;
    const Offset *offsets, *first_piece;
    Index count;
    W *piece_sums, *sums;

    HALOSOLVE_HD Offset region_of(Offset piece) const { return lower_bound(first_piece, count, piece + 1) - 1; }
};

template <class W, class Term>
struct SumShortRegion : RegionArrays<W> {
    Term term;

    HALOSOLVE_HD void operator()(Offset region) const {
        const Offset begin = this->offsets[region], end = this->offsets[region + 1];
        if (end - begin > Regions::short_length) return;
        W sum{};
        for (Offset k = begin; k < end; ++k) sum += term(this->rows[k]);
        this->sums[region] = sum;
    }
};

template <class W, class Term>
struct SumRegionPiece : RegionArrays<W> {
    Term term;

    HALOSOLVE_HD void operator()(Offset piece) const {
        const Offset region = this->region_of(piece);
        const Offset first = this->offsets[region] + (piece - this->first_piece[region]) * Regions::piece_length;
        const W sum = warp::sum(lesser(Regions::piece_length, this->offsets[region + 1] - first),
                                [&](Offset k) -> W { return term(this->rows[first + k]); });
        warp::once([&] { this->piece_sums[piece] = sum; });
    }
};

// The warp of a region's first piece adds them all.
template <class W>
struct JoinRegionPieces : RegionArrays<W> {
    HALOSOLVE_HD void operator()(Offset piece) const {
        const Offset region = this->region_of(piece);
        if (piece != this->first_piece[region]) return;
        const W sum =
            warp::sum(this->first_piece[region + 1] - piece, [&](Offset k) { return this->piece_sums[piece + k]; });
        warp::once([&] { this->sums[region] = sum; });
    }
};

// A number for each region. Making one does not communicate, and the rest does not allocate.
template <class W>
class RegionSums {
public:
    explicit RegionSums(const Regions& regions)
        : regions_(regions),
          piece_sums_(regions.offsets.stream(), regions.pieces),
          sums_(Buffer<W>::zeros(regions.offsets.stream(), regions.count + 1)),
          to_owners_(*regions.plan),
          from_owners_(regions.plan) {}

    // Σ term(row) for each region that this rank owns, which the caller may change. Collective.
    template <class Term>
    View<W> add_up(const Term& term) {
        const Stream& stream = sums_.stream();
        const RegionArrays<W> arrays{regions_.rows.data(), regions_.offsets.data(), regions_.first_piece.data(),
                                     regions_.count,       piece_sums_.data(),      sums_.data()};
        for_each(stream, regions_.count, SumShortRegion<W, Term>{arrays, term});
        for_each_warp(stream, regions_.pieces, SumRegionPiece<W, Term>{arrays, term});
        for_each_warp(stream, regions_.pieces, JoinRegionPieces<W>{arrays});
        stream.copy(to_owners_.halo().data(), foreign(), foreign_bytes());
        to_owners_.start();
        to_owners_.finish(owned());
        return owned();
    }

    // Hands the owners' numbers out. Row i then finds its own at of_row[i], which is 0 outside the regions. Collective.
    const W* share() {
        from_owners_.start(owned());
        sums_.stream().copy(foreign(), from_owners_.finish().data(), foreign_bytes());
        return sums_.data();
    }

private:
    View<W> owned() { return sums_.slice(0, regions_.owned); }
    W* foreign() { return sums_.data() + regions_.owned; }
    Offset foreign_bytes() const { return (regions_.count - regions_.owned) * Offset{sizeof(W)}; }

    const Regions& regions_;
    Buffer<W> piece_sums_, sums_;
    ReverseExchange<W> to_owners_;
    HaloExchange<W> from_owners_;
};

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
