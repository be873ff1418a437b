#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/redistribution.hpp>
#include <halosolve/distribution/row_exchange.hpp>
#include <halosolve/kernels/searches.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// Where each of this rank's entries of `to` lies in `from`.
Buffer<GlobalIndex> sources_of(const Partition& from, const Partition& to) {
    const Context &there = from.context(), &here = to.context();
    if (here != there && (here.stream() != there.stream() || lesser(here.ranks(), there.ranks()) > 1))
        bad_input_everywhere("the two partitions belong to different contexts");
    if (from.size() != to.size())
        bad_input_everywhere("{} entries cannot be moved to a partition of {}", from.size(), to.size());
    Buffer<GlobalIndex> sources = there.communicator().agree([&] { return to.indices(); });
    from.to_positions(sources);
    return sources;
}

// Runs a step that is collective over the ranks of `part`, so that an error reaches those of `other` too.
template <class Step>
auto on_ranks_of(const Partition& part, const Partition& other, Step step) {
    const Communicator& everyone = everyone_in(part, other);
    return everyone == part.context().communicator() ? step() : everyone.agree(step);
}

// The rows that a rank can copy, by their codes: its own, and those that it has fetched.
struct SourceRows {
    Ghosted<Offset> offsets;
    Offset own_entries;

    HALOSOLVE_HD bool own(Index code) const { return code >= 0 && code < offsets.count; }
    HALOSOLVE_HD Offset length(Index code) const { return offsets.at(code)[1] - offsets.at(code)[0]; }
    // Fetched entries count as following the rank's own.
    HALOSOLVE_HD Offset begin(Index code) const { return offsets[code] + (own(code) ? 0 : own_entries); }
};

struct MeasureRow {
    SourceRows rows;
    const Index* codes;
    Offset* lengths;
    HALOSOLVE_HD Offset operator()(Offset i) const { return lengths[i] = rows.length(codes[i]); }
};

struct CopyEntry {
    SourceRows rows;
    const Index* codes;
    const Offset* offsets;
    const GlobalIndex *own_columns, *fetched_columns;
    GlobalIndex* columns;
    Origin* origins;

    HALOSOLVE_HD void operator()(Offset to, Offset i) const {
        const Offset e = rows.begin(codes[i]) + to - offsets[i];
        origins[to] = static_cast<Origin>(e);
        columns[to] = e < rows.own_entries ? own_columns[e] : fetched_columns[e - rows.own_entries];
    }
};

}  // namespace

template <class T>
Redistribution<T>::Redistribution(const Partition& from, const Partition& to)
    : from_(from), to_(to), fetch_(on_ranks_of(from, to, [&] { return Fetch<T>(from, sources_of(from, to)); })) {}

template <class T>
void Redistribution<T>::apply(const Vector<T>& x, Vector<T>& y) {
    from_.require(x.partition(), "the vector to move", "entries that the plan takes");
    to_.require(y.partition(), "the result", "entries that the plan gives");
    if (&x == &y) bad_input_everywhere("a vector cannot be redistributed in place");
    fetch_.apply(x.local(), y.local());
}

template <class T>
struct RedistributedMatrix<T>::Copied {
    Buffer<Offset> offsets;
    Buffer<GlobalIndex> indices;
    Buffer<Origin> origins;
};

template <class T>
RedistributedMatrix<T>::RedistributedMatrix(const Matrix<T>& A, const Partition& rows, const Partition& columns)
    : A_(A) {
    if (rows.context() != columns.context())
        bad_input_everywhere("the rows and the columns belong to different contexts");
    if (columns.size() != A.columns().size())
        bad_input_everywhere("{} columns cannot be moved to a partition of {}", A.columns().size(), columns.size());
    Copied copied = on_ranks_of(A.rows(), rows, [&] { return copy_rows(rows); });
    fetch_values();
    on_ranks_of(rows, A.rows(), [&] {
        RawRows raw = raw_rows_from_csr(rows, columns, copied.offsets, copied.indices);
        copied.indices = {};
        raw.origins = std::move(copied.origins);
        matrix_.emplace(rows, columns, std::move(raw), values_);
    });
}

template <class T>
auto RedistributedMatrix<T>::copy_rows(const Partition& rows) -> Copied {
    const Communicator& communicator = A_.context().communicator();
    const Stream& stream = A_.context().stream();
    const Buffer<GlobalIndex> sources = sources_of(A_.rows(), rows);
    DeviceRows<T> own;
    const Numbering numbering = communicator.agree([&] {
        own = A_.unpack();
        own.values = {};
        return Numbering::of(A_.rows(), sources);
    });
    const RowExchange fetched(A_.rows(), {own.offsets, own.columns}, numbering.ghosts());

    const Offset n = rows.local_size(), own_entries = own.columns.size();
    Copied copied;
    communicator.agree([&] {
        require_sortable(stream, own_entries + std::ssize(fetched.columns));
        const Buffer<Index> codes = numbering.encode(sources);
        const SourceRows from{{own.offsets.data(), fetched.offsets.data(), numbering.owned(), -numbering.first()},
                              own_entries};
        copied.offsets = Buffer<Offset>(stream, n + 1);
        copied.indices =
            Buffer<GlobalIndex>(stream, for_each(stream, n, MeasureRow{from, codes.data(), copied.offsets.data()}));
        copied.origins = Buffer<Origin>(stream, copied.indices.size());
        counts_to_offsets(copied.offsets);
        for_each_in_rows(stream, copied.indices.size(), copied.offsets.data(), n,
                         CopyEntry{from, codes.data(), copied.offsets.data(), own.columns.data(),
                                   fetched.columns.data(), copied.indices.data(), copied.origins.data()});
        own.columns = {};
        values_ = Buffer<T>(stream, own_entries + std::ssize(fetched.columns));
        exchange_.emplace(fetched.entry_plan);
    });
    return copied;
}

template <class T>
void RedistributedMatrix<T>::fetch_values() {
    const Offset own = A_.owned_nonzeros();
    A_.copy_values(nullptr, values_.data());
    exchange_->start(values_);
    values_.stream().copy(values_.data() + own, exchange_->finish().data(), (values_.size() - own) * Offset{sizeof(T)});
}

template <class T>
void RedistributedMatrix<T>::refresh() {
    fetch_values();
    matrix_->update_values(values_);
}

#define INSTANTIATE(T)                \
    template class Redistribution<T>; \
    template class RedistributedMatrix<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
