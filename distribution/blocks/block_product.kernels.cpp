// Each rank fetches the rows of B that its ghost columns of A stand for, and multiplies locally.
#include <algorithm>

#include <halosolve/distribution/blocks/block_matrix.hpp>
#include <halosolve/distribution/row_exchange.hpp>
#include <halosolve/kernels/for_each.hpp>

namespace halosolve {
namespace {

// The offsets of the rows with the codes -below, ..., so that B's own entries keep their numbers.
struct JoinOffsets {
    const Offset *own, *fetched;
    Offset rows, below;
    Offset* joined;

    HALOSOLVE_HD void operator()(Offset i) const {
        const Offset row = i - below, own_row = greater(Offset{0}, lesser(row, rows));
        joined[i] = own[own_row] + fetched[i - own_row] - fetched[below];
    }
};

// Copies the blocks that other ranks need, if they are among the entries first <= e < last.
template <class T>
struct PackBlock {
    const Index* boundary;
    const T* values;
    Offset first, last, area;
    T* outgoing;

    HALOSOLVE_HD void operator()(Offset v) const {
        const Offset e = boundary[v / area];
        if (e >= first && e < last) outgoing[v] = values[e * area + v % area];
    }
};

template <class T>
void pack_blocks(const HaloPlan& plan, const T* values, Offset first, Offset last, int area, Shipment<T>& shipment) {
    const View<T> outgoing = shipment.outgoing();
    for_each(outgoing.stream(), outgoing.size(),
             PackBlock<T>{plan.boundary().data(), values, first, last, area, outgoing.data()});
}

}  // namespace

// Returns a numbering that has the columns of all those rows.
template <class T>
Numbering BlockProduct<T>::fetch_rows() {
    const Communicator& communicator = A_.context().communicator();
    const Stream& stream = A_.context().stream();
    Buffer<GlobalIndex> own_columns = communicator.agree([&] { return B_.columns.decode(B_.pattern.indices); });
    const RowExchange fetched(B_.rows, {B_.pattern.offsets, own_columns}, A_.columns.ghosts());
    own_columns = {};
    return communicator.agree([&] {
        entry_plan_ = fetched.entry_plan;
        shipment_.emplace(stream, entry_plan_->route().widened(B_.area()));
        Numbering columns = Numbering::of(B_.columns.owners(), fetched.columns, B_.columns.ghosts());

        const Offset below = -A_.columns.first(), own = B_.entries(), others = std::ssize(fetched.columns);
        entries_below_ = fetched.offsets.at(below);
        extended_ = {{stream, below + A_.columns.last() + 1}, {stream, own + others}};
        for_each(stream, extended_.offsets.size(),
                 JoinOffsets{B_.pattern.offsets.data(), fetched.offsets.data(), B_.rows.local_size(), below,
                             extended_.offsets.data()});
        const Buffer<Index> codes = columns.encode(fetched.columns);
        Index* first = extended_.indices.data() + entries_below_;
        stream.copy(extended_.indices.data(), codes.data(), entries_below_ * sizeof(Index));
        B_.columns.translate(B_.pattern.indices, columns, first);
        stream.copy(first + own, codes.data() + entries_below_, (others - entries_below_) * sizeof(Index));
        return columns;
    });
}

template <class T>
PatternRows BlockProduct<T>::right_pattern() const {
    if (!shipment_) return B_.view().pattern;
    return {extended_.offsets.data() - A_.columns.first(), extended_.indices.data() + entries_below_};
}

template <class T>
BlockProduct<T>::BlockProduct(const BlockMatrix<T>& A, const BlockMatrix<T>& B, bool with_values) : A_(A), B_(B) {
    const Numbering all = A.context().ranks() > 1 ? fetch_rows() : B.columns;
    A.context().communicator().agree([&] {
        const Stream& stream = A.context().stream();
        CsrPattern pattern, copy;
        const CsrPattern& right = shipment_ ? extended_ : B.pattern;
        const ProductFactors factors{A.rows.local_size(), A.plain_pattern(copy), right_pattern(),
                                     right.offsets,       A.entries(),           right.indices.size()};
        plan_.emplace(stream, factors, all.first(), all.last(), pattern);
        copy = {};
        const Numbering used = all.used_by(pattern.indices);
        all.translate(pattern.indices, used, pattern.indices.data());
        all.translate(extended_.indices, used, extended_.indices.data());
        Buffer<T> values(stream, with_values ? plan_->entries * A.height * B.width : 0);
        result_.emplace(BlockMatrix<T>{A.rows, used, A.height, B.width, std::move(pattern), std::move(values)});
    });
}

template <class T>
RightFactor<T> BlockProduct<T>::right_factor(const T* values, const T* arrived) const {
    const CsrPattern& rows = shipment_ ? extended_ : B_.pattern;
    const double mean_row = static_cast<double>(rows.indices.size()) / static_cast<double>(rows.offsets.size());
    return {right_pattern(), values, arrived, B_.entries(), entries_below_, B_.width, mean_row};
}

template <class T>
RightFactor<T> BlockProduct<T>::fetch_factor() {
    if (!shipment_) return right_factor(B_.values.data(), nullptr);
    pack_blocks(*entry_plan_, B_.values.data(), 0, B_.entries(), B_.area(), *shipment_);
    shipment_->start();
    return right_factor(B_.values.data(), shipment_->finish().data());
}

template <class T>
void BlockProduct<T>::refresh() {
    plan_->multiply(A_.view(), fetch_factor(), result_->view(), {0, A_.rows.local_size()});
}

template <class T>
TripleProduct<T>::TripleProduct(const BlockMatrix<T>& R, const BlockMatrix<T>& A, const BlockMatrix<T>& P)
    : AP_(A, P, false), RAP_(R, AP_.result()), rows_{0}, entries_{0} {
    A.context().communicator().agree([&] {
        const BlockMatrix<T>& AP = AP_.result();
        const Offset windows = std::clamp<Offset>(AP.entries() * AP.area() / 60000, 1, 6), rows = A.rows.local_size();
        Offset largest = 0;
        for (Offset k = 1; k <= windows; ++k) {
            rows_.push_back(static_cast<Index>(std::min(rows, round_up(rows * k / windows, warp_size))));
            entries_.push_back(k == windows ? AP.entries() : AP.pattern.offsets.at(rows_[k]));
            largest = std::max(largest, entries_[k] - entries_[k - 1]);
        }
        window_ = Buffer<T>(A.context().stream(), largest * AP.area());
    });
}

// Each value is summed over the rank's own rows of A P in their order, and then over those of other ranks.
template <class T>
void TripleProduct<T>::refresh() {
    const RightFactor<T> P = AP_.fetch_factor();
    const BlockRows<T> R = RAP_.A_.view(), coarse = result().view();
    BlockRows<T> AP = AP_.result().view();
    result().context().stream().zero(coarse.values, result().values.size() * sizeof(T));
    for (std::size_t k = 0; k + 1 < rows_.size(); ++k) {
        AP.values = window_.data() - entries_[k] * AP.area();
        AP_.plan_->multiply(AP_.A_.view(), P, AP, {rows_[k], rows_[k + 1]});
        RAP_.plan_->multiply(R, RAP_.right_factor(AP.values, nullptr), coarse, {rows_[k], rows_[k + 1], true});
        if (RAP_.shipment_)
            pack_blocks(*RAP_.entry_plan_, AP.values, entries_[k], entries_[k + 1], AP.area(), *RAP_.shipment_);
    }
    if (!RAP_.shipment_) return;
    RAP_.shipment_->start();
    const RightFactor<T> fetched = RAP_.right_factor(nullptr, RAP_.shipment_->finish().data());
    const Numbering& columns = RAP_.A_.columns;
    RAP_.plan_->multiply(R, fetched, coarse, {columns.first(), 0, true});
    RAP_.plan_->multiply(R, fetched, coarse, {columns.owned(), columns.last(), true});
}

template <class T>
void TripleProduct<T>::freeze() {
    window_ = {};
    AP_.result_.reset();
    for (BlockProduct<T>* product : {&AP_, &RAP_}) {
        product->extended_ = {};
        product->entry_plan_.reset();
        product->shipment_.reset();
        product->plan_.reset();
    }
}

template class TripleProduct<double>;
#define INSTANTIATE(T) template class BlockProduct<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
