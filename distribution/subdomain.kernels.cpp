#include <algorithm>

#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/row_exchange.hpp>
#include <halosolve/distribution/subdomain.hpp>
#include <halosolve/kernels/searches.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// The block's numbers for global indices.
struct BlockNumbers {
    GlobalIndex first;
    Index owned, below, size;
    const GlobalIndex* others;

    HALOSOLVE_HD Index of_other(Offset k) const { return static_cast<Index>(k < below ? k : k + owned); }
    // `size` if the block does not have it.
    HALOSOLVE_HD Index of(GlobalIndex i) const {
        if (i >= first && i < first + owned) return static_cast<Index>(below + i - first);
        const Offset k = lower_bound(others, size - owned, i);
        return k < size - owned && others[k] == i ? of_other(k) : size;
    }
};

struct NumberEntry {
    BlockNumbers numbering;
    bool own_rows;
    const GlobalIndex* global_columns;
    Index *rows, *columns;

    HALOSOLVE_HD void operator()(Offset e, Offset i) const {
        const Index row = own_rows ? static_cast<Index>(numbering.below + i) : numbering.of_other(i);
        columns[e] = numbering.of(global_columns[e]);
        rows[e] = columns[e] == numbering.size ? numbering.size : row;
    }
};

template <class T>
struct PlaceValue {
    const T* source;
    const Origin* places;
    T* values;

    HALOSOLVE_HD void operator()(Offset e) const {
        if (places[e] != nowhere) values[places[e]] = source[e];
    }
};

// Grows `others`, which starts as the first layer, to `layers`, and fetches those rows.
RowExchange grow(const Partition& rows, const GlobalPattern& mine, int layers, std::vector<GlobalIndex>& others) {
    const Communicator& communicator = rows.context().communicator();
    for (int layer = 1;; ++layer) {
        RowExchange exchange(rows, mine, others);
        if (layer == layers) return exchange;
        const Offset before = std::ssize(others);
        communicator.agree([&] {
            for (const GlobalIndex column : distinct(std::move(exchange.columns)).to_host()) {
                if (column < rows.first() || column >= rows.last()) others.push_back(column);
            }
            std::sort(others.begin(), others.end());
            others.erase(std::unique(others.begin(), others.end()), others.end());
        });
        if (communicator.sum(std::ssize(others) - before) == 0) layers = layer + 1;
    }
}

Coordinates list_entries(const Partition& rows, const GlobalPattern& mine, const std::vector<GlobalIndex>& others,
                         Index below, const std::optional<RowExchange>& exchange) {
    const Stream& stream = rows.context().stream();
    const Offset size = rows.local_size() + std::ssize(others), own = mine.columns.size();
    const Offset entries = own + (exchange ? std::ssize(exchange->columns) : 0);
    if (size > max_local_size || entries >= nowhere) {
        bad_input("a block of {} rows and {} entries is too large for one rank", size, entries);
    }
    Coordinates pattern{static_cast<Index>(size), {stream, entries}, {stream, entries}};
    const Buffer<GlobalIndex> numbers = others.empty() ? Buffer<GlobalIndex>() : Buffer<GlobalIndex>(stream, others);
    const BlockNumbers numbering{rows.first(), rows.local_size(), below, pattern.size, numbers.data()};
    const auto list = [&](bool own_rows, const GlobalPattern& part, Offset at) {
        for_each_in_rows(stream, part.columns.size(), part.offsets.data(), part.offsets.size() - 1,
                         NumberEntry{numbering, own_rows, part.columns.data(), pattern.rows.data() + at,
                                     pattern.columns.data() + at});
    };
    list(true, mine, 0);
    if (entries > own) list(false, {exchange->offsets, exchange->columns}, own);
    return pattern;
}

}  // namespace

template <class T>
Subdomain<T>::Subdomain(const Matrix<T>& A, int overlap, Coordinates& pattern) : A_(A) {
    const Context& context = A.context();
    const bool overlaps = overlap > 0 && context.ranks() > 1;
    const Buffer<GlobalIndex> columns = context.communicator().agree([&] {
        if (overlaps) others_ = A.halo_columns().to_host();
        Buffer<GlobalIndex> positions(context.stream(), A.owned_nonzeros());
        A.copy_columns(Columns::positions, positions.data());
        return positions;
    });
    const GlobalPattern mine{A.row_offsets(), columns};
    std::optional<RowExchange> exchange;
    if (overlaps) exchange = grow(A.rows(), mine, overlap, others_);

    context.communicator().agree([&] {
        below_ = static_cast<Index>(lower_bound(others_.data(), std::ssize(others_), A.rows().first()));
        pattern = list_entries(A.rows(), mine, others_, below_, exchange);
        if (!overlaps) return;
        overlap_.emplace(Overlap{HaloExchange<T>(exchange->entry_plan),
                                 HaloExchange<T>(exchange->row_plan),
                                 ReverseExchange<T>(*exchange->row_plan),
                                 {context.stream(), columns.size()},
                                 {context.stream(), pattern.size},
                                 {context.stream(), pattern.size}});
    });
    if (!overlaps || A.rows().in_order()) return;
    Buffer<GlobalIndex> indices =
        context.communicator().agree([&] { return Buffer<GlobalIndex>(context.stream(), others_); });
    A.rows().to_indices(indices);
    indices.download(others_);  // from now on only messages need them
}

template <class T>
GlobalIndex Subdomain<T>::global_row(Index row) const {
    const Index owned = A_.rows().local_size();
    if (row < below_) return others_[row];
    return row < below_ + owned ? A_.rows().index(row - below_) : others_[row - owned];
}

template <class T>
void Subdomain<T>::fetch_values() {
    if (!overlap_) return;
    A_.copy_values(nullptr, overlap_->own_values.data());
    overlap_->entries.start(overlap_->own_values);
    overlap_->other_values = overlap_->entries.finish();
}

template <class T>
void Subdomain<T>::copy_values(const Origin* places, T* values) const {
    A_.copy_values(places, values);
    if (!overlap_) return;
    const ConstView<T>& others = overlap_->other_values;
    for_each(A_.context().stream(), others.size(),
             PlaceValue<T>{others.data(), places + overlap_->own_values.size(), values});
}

template <class T>
void Subdomain<T>::apply(const Vector<T>& r, Vector<T>& z, bool symmetric,
                         const std::function<void(const T*, T*)>& solve) {
    if (!overlap_) return solve(r.data(), z.data());
    const auto move = [&](T* to, const T* from, Offset count) { r.stream().copy(to, from, count * Offset{sizeof(T)}); };
    const Offset owned = r.size(), above = std::ssize(others_) - below_;
    T *block_r = overlap_->r.data(), *block_z = overlap_->z.data();

    overlap_->rows.start(r);
    move(block_r + below_, r.data(), owned);
    const T* arrived = overlap_->rows.finish().data();
    move(block_r, arrived, below_);
    move(block_r + below_ + owned, arrived + below_, above);
    solve(block_r, block_z);
    move(z.data(), block_z + below_, owned);
    if (!symmetric) return;

    T* leaving = overlap_->back.halo().data();
    move(leaving, block_z, below_);
    move(leaving + below_, block_z + below_ + owned, above);
    overlap_->back.start();
    overlap_->back.finish(z);
}

#define INSTANTIATE(T) template class Subdomain<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
