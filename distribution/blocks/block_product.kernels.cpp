// Each rank fetches the rows of B that its ghost columns of A stand for, and multiplies locally.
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
        exchange_.emplace(fetched.entry_plan, B_.area());
        std::vector<GlobalIndex> ghosts = B_.columns.ghosts();
        ghosts.insert(ghosts.end(), fetched.columns.begin(), fetched.columns.end());
        Numbering columns(B_.columns.owners(), std::move(ghosts));

        const Offset below = -A_.columns.first(), own = B_.entries(), others = std::ssize(fetched.columns);
        entries_below_ = fetched.offsets[below];
        extended_ = {{stream, below + A_.columns.last() + 1}, {stream, own + others}};
        const Buffer<Offset> offsets(stream, fetched.offsets);
        for_each(stream, extended_.offsets.size(),
                 JoinOffsets{B_.pattern.offsets.data(), offsets.data(), B_.rows.local_size(), below,
                             extended_.offsets.data()});
        const Buffer<Index> codes = columns.encode(Buffer<GlobalIndex>(stream, fetched.columns));
        Index* first = extended_.indices.data() + entries_below_;
        stream.copy(extended_.indices.data(), codes.data(), entries_below_ * sizeof(Index));
        B_.columns.translate(B_.pattern.indices, columns, first);
        stream.copy(first + own, codes.data() + entries_below_, (others - entries_below_) * sizeof(Index));
        return columns;
    });
}

template <class T>
PatternRows BlockProduct<T>::right_pattern() const {
    if (!exchange_) return B_.view().pattern;
    return {extended_.offsets.data() - A_.columns.first(), extended_.indices.data() + entries_below_};
}

template <class T>
BlockProduct<T>::BlockProduct(const BlockMatrix<T>& A, const BlockMatrix<T>& B) : A_(A), B_(B) {
    const Numbering all = A.context().ranks() > 1 ? fetch_rows() : B.columns;
    A.context().communicator().agree([&] {
        const Stream& stream = A.context().stream();
        CsrPattern pattern, copy;
        plan_.emplace(stream, A.rows.local_size(), A.plain_pattern(copy), right_pattern(), all.first(), all.last(), pattern);
        copy = {};
        const Numbering used = all.used_by(pattern.indices);
        all.translate(pattern.indices, used, pattern.indices.data());
        all.translate(extended_.indices, used, extended_.indices.data());
        Buffer<T> values(stream, plan_->entries * A.height * B.width);
        result_.emplace(BlockMatrix<T>{A.rows, used, A.height, B.width, std::move(pattern), std::move(values)});
    });
}

template <class T>
void BlockProduct<T>::refresh() {
    if (exchange_) exchange_->start(B_.values);
    const T* arrived = exchange_ ? exchange_->finish().data() : nullptr;
    plan_->multiply(A_.view(), {right_pattern(), B_.values.data(), arrived, B_.entries(), entries_below_, B_.width},
                    result_->view());
}

#define INSTANTIATE(T) template class BlockProduct<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
