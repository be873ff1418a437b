#include <halosolve/kernels/for_each.hpp>
#include <halosolve/solvers/amg/interpolation.hpp>

namespace halosolve::amg {
namespace {

constexpr Index none = Numbering::no_code;
constexpr double least_share = 0.08;  // of a row's couplings, for an aggregate to be kept

// Leaves a row's columns, ascending, at chosen[i], chosen[i + rows], ... Returns how many there are.
struct ChooseColumns {
    BlockRows<double> A;
    Ghosted<Index> aggregate_of;
    Coupling coupling;
    int widest;
    GlobalIndex first;
    Index* chosen;
    Offset* counts;

    HALOSOLVE_HD Offset operator()(Offset node) const {
        const auto i = static_cast<Index>(node);
        const Index own = aggregate_of.owned[i];
        if (own == none) return counts[i] = 0;
        Tally<Index> tally;
        tally.add(own, std::numeric_limits<double>::infinity());
        double all = 0;
        const auto count_in = [&, sign = coupling.sign(i)](Index j, const double* block) {
            if (j == i) return;
            const double strength = coupling(sign, block, A.width);
            all += greater(strength, 0.0);
            if (const Index other = aggregate_of[j]; other != none) tally.add(other, strength);
        };
        if (!A.is_longer(i, coupling.longest_row)) A.for_row(i, count_in);
        tally.break_ties(first + i);
        Index columns[widest_interpolation];
        int count = 0;
        for (int k = 0; k < widest_interpolation; ++k) {
            const int best = k == 0 ? 0 : k < widest ? tally.strongest(least_share * all) : -1;
            columns[k] = best >= 0 ? tally.keys[best] : none;
            if (best >= 0) tally.sums[best] = 0;
            count += columns[k] != none ? 1 : 0;
        }
        for (int k = 0; k < count; ++k) {
            Offset place = 0;
            for (const Index other : columns) place += other < columns[k] ? 1 : 0;
            chosen[i + place * A.rows] = columns[k];
        }
        return counts[i] = count;
    }
};

struct CopyColumns {
    const Index* chosen;
    Offset rows;
    const Offset* offsets;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset i) const {
        const Offset first = offsets[i], count = offsets[i + 1] - first;
        for (Offset k = 0; k < count; ++k) indices[first + k] = chosen[i + k * rows];
    }
};

// A call makes entry (a, c) of every block in a row of P.
template <bool Scalar>
struct Smooth {
    BlockRows<double> A, P;
    Ghosted<Index> aggregate_of;
    Ghosted<double> modes;
    ScalingView scaling;
    double omega;
    const double* node_weights;
    Offset longest_row;

    HALOSOLVE_HD void operator()(Offset task) const {
        const int size = Scalar ? 1 : P.height, count = Scalar ? 1 : P.width, area = size * count;
        const auto i = static_cast<Index>(task / area);
        const int a = static_cast<int>(task % area) / count, c = static_cast<int>(task % area) % count;
        const Offset first = P.pattern.offsets[i], length = P.pattern.offsets[i + 1] - first;
        if (length == 0) return;
        Index columns[widest_interpolation];
        double sums[widest_interpolation]{}, all = 0, weights[max_block_size];
        for (int k = 0; k < widest_interpolation; ++k) columns[k] = k < length ? P.pattern.indices[first + k] : none;

        // Row a of ω D⁻¹ = ω σ Sᵀ S. With modes S is diagonal.
        const double* S = scaling.nodes.at(i);
        const bool mixes = !Scalar && scaling.triangular;
        const double weight = omega * scaling.sign(S, a) * (mixes ? 1 : S[a] * S[a]);
        for (int b = 0; mixes && b < size; ++b) {
            weights[b] = 0;
            for (int m = 0; m < size; ++m) weights[b] += S[m * size + a] * S[m * size + b];
        }
        const auto add = [&](Index j, const double* block) {
            const Index aggregate = aggregate_of[j];
            if (aggregate == none) return;
            double term = 0;
            if (!Scalar && modes.owned) {
                for (int m = 0; m < size; ++m) term += block[a * size + m] * modes.at(j)[m * count + c];
            } else if (mixes) {
                for (int m = 0; m < size; ++m) term += weights[m] * block[m * size + c];
            } else {
                term = block[a * size + c];
            }
            all += term;
            for (int k = 0; k < widest_interpolation; ++k) sums[k] += Norm::only_if(columns[k] == aggregate, term);
        };
        if (length > 1 || !A.is_longer(i, longest_row)) A.for_row(i, add);

        const Index own = aggregate_of.owned[i];
        for (int k = 0; k < widest_interpolation; ++k) all -= columns[k] != own ? sums[k] : 0;
        const double tentative = !Scalar && modes.owned ? modes.at(i)[a * count + c]
                                 : node_weights         ? node_weights[i]
                                 : a == c               ? 1
                                                        : 0;
        for (int k = 0; k < widest_interpolation; ++k) {
            if (k >= length) break;
            P.values[(first + k) * area + a * count + c] =
                columns[k] == own ? tentative - weight * all : -weight * sums[k];
        }
    }
};

}  // namespace

Interpolation::Interpolation(const Blocks& A, const Aggregates& aggregates, const Modes& modes, Coupling coupling,
                             int widest)
    : A_(A), longest_row_(coupling.longest_row) {
    const Stream& stream = A.context().stream();
    const Index n = A.rows.local_size();
    if (modes.given) modes_ = mode_exchange_.emplace(A.columns, A.height * modes.count).fetch(modes.values);
    GhostExchange<GlobalIndex> exchange(A.columns);
    const Ghosted<GlobalIndex> numbers = exchange.fetch(aggregates.of_node);
    A.context().communicator().agree([&] {
        const ConstView<GlobalIndex> of_ghosts(stream, numbers.ghosts, std::ssize(A.columns.ghosts()));
        const Numbering columns = Numbering::of(aggregates.coarse, aggregates.of_node, of_ghosts.to_host());
        own_codes_ = columns.encode(aggregates.of_node);
        ghost_codes_ = columns.encode(of_ghosts);
        aggregate_of_ = {own_codes_.data(), ghost_codes_.data(), n, numbers.below};

        Blocks& P = result_.emplace(Blocks{A.rows, columns, A.height, modes.count});
        P.pattern.offsets = {stream, Offset{n} + 1};
        Buffer<Index> chosen(stream, Offset{n} * widest);
        const ChooseColumns choose{A.view(),      aggregate_of_,           coupling, widest, A.rows.first(),
                                   chosen.data(), P.pattern.offsets.data()};
        P.pattern.indices = {stream, for_each(stream, n, choose)};
        counts_to_offsets(P.pattern.offsets);
        for_each(stream, n, CopyColumns{chosen.data(), n, P.pattern.offsets.data(), P.pattern.indices.data()});
        P.values = {stream, P.entries() * P.area()};
    });
}

void Interpolation::refresh(const Scaling& scaling, double omega, const double* weights) {
    const BlockRows<double> P = result_->view();
    const Stream& stream = A_.context().stream();
    if (P.area() == 1 && !mode_exchange_)
        return for_each(
            stream, P.rows,
            Smooth<true>{A_.view(), P, aggregate_of_, modes_, scaling.view(), omega, weights, longest_row_});
    for_each(stream, Offset{P.rows} * P.area(),
             Smooth<false>{A_.view(), P, aggregate_of_, modes_, scaling.view(), omega, weights, longest_row_});
}

}  // namespace halosolve::amg
