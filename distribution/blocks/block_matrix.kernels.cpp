// Between block matrices and packed ones.
#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/blocks/block_matrix.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/sparse_structure.hpp>

namespace halosolve {
namespace {

// Counts a row into `offsets`, or with `indices` writes it.
template <class T>
struct ListRow {
    BlockRows<T> A;
    Offset* offsets;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset row) const {
        Offset at = indices ? offsets[row] : 0;
        A.for_row(static_cast<Index>(row), [&](Index column, const T* /*block*/) {
            if (indices) indices[at] = column;
            ++at;
        });
        if (!indices) offsets[row] = at;
    }
};

// One of the scalar rows of a row of blocks. The last call sets the final offset.
struct ExpandRow {
    PatternRows blocks;
    Offset rows;
    int height, width;
    Offset* offsets;
    Index* codes;

    HALOSOLVE_HD void operator()(Offset row) const {
        const Offset begin = blocks.offsets[row / height];
        const Offset length = row < rows ? (blocks.offsets[row / height + 1] - begin) * width : 0;
        const Offset first = begin * height * width + row % height * length;
        warp::once([&] { offsets[row] = first; });
        warp::sum(length, [&](Offset k) {
            codes[first + k] = blocks.indices[begin + k / width] * width + static_cast<Index>(k % width);
        });
    }
};

// The code of an entry's block, and its column in that block.
struct BlockColumn {
    Index code, within;
};

// Where the entries of a part of a packed matrix belong. `halo_rows` and `halo_places` are for the halo part.
struct PartPlaces {
    const Index *halo_rows, *halo_places;
    int size;

    HALOSOLVE_HD Index row(Index i) const { return halo_rows ? halo_rows[i] : i; }
    HALOSOLVE_HD BlockColumn column(Index j) const {
        if (halo_rows) return {halo_places[Offset{2} * j], halo_places[Offset{2} * j + 1]};
        return size == 1 ? BlockColumn{j, 0} : BlockColumn{j / size, j % size};
    }
};

// Writes an entry's block code at its place among the canonical rows; or with `tail_offsets`, among the halo's entries.
struct ListCode {
    PartPlaces places;
    EntryFinder find;
    const Offset* tail_offsets;
    Index* codes;

    HALOSOLVE_HD void operator()(Index i, Index k, Index j, const char& /*value*/) const {
        codes[tail_offsets ? tail_offsets[places.row(i)] + k : find(i, k)] = places.column(j).code;
    }
};

struct CountTail {
    const Index* rows;
    const Trim* entries;
    Offset* counts;
    HALOSOLVE_HD void operator()(Offset j) const { counts[rows[j]] = entries[j].front + entries[j].back; }
};

// The pattern of the matrix that sums each `size` rows.
struct SumOfRows {
    int size;
    Offset* offsets;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset row) const {
        indices[row] = static_cast<Index>(row);
        if (row % size == 0) offsets[row / size] = row;
    }
};

template <class T, class From>
struct PlaceValue {
    PartPlaces places;
    BlockRows<T> blocks;

    HALOSOLVE_HD void operator()(Index i, Index k, Index j, const From& value) const {
        const int size = places.size;
        const Index row = places.row(i) / size;
        const BlockColumn column = places.column(j);
        const Offset first = blocks.pattern.offsets[row];
        const Index* columns = blocks.pattern.indices + first;
        const auto length = static_cast<Index>(blocks.pattern.offsets[row + 1] - first);
        Index at = k / size;  // right if the row's blocks are full
        if (columns[at] != column.code) at = lower_bound(columns, length, column.code);
        blocks.values[((first + at) * size + places.row(i) % size) * size + column.within] = static_cast<T>(value);
    }
};

Partition scaled(const Partition& partition, int times, int over) {
    if (times == over) return partition;
    return Partition::from_local_size(partition.context(), Offset{partition.local_size()} * times / over);
}

// The pattern in blocks, or with `tail` that of the halo part alone.
CsrPattern list_blocks(const Assembly& assembly, const PatternView& local, const PatternView& halo,
                       const Numbering& columns, PartPlaces halo_places, bool tail) {
    const Stream& stream = local.stream;
    const int size = halo_places.size;
    if (tail && halo.rows == 0) return {{stream, 0}, {stream, 0}};
    CsrPattern scalars{{stream, Offset{local.rows} + 1}, {stream, (tail ? 0 : local.entries) + halo.entries}};
    if (tail) {
        scalars.offsets.clear();
        for_each(stream, halo.rows,
                 CountTail{halo_places.halo_rows, assembly.halo_entries.data(), scalars.offsets.data()});
        counts_to_offsets(scalars.offsets);
    } else {
        stream.copy(scalars.offsets.data(), assembly.offsets.data(), scalars.offsets.bytes());
        for_each_entry(local,
                       ListCode{{nullptr, nullptr, size}, assembly.local_finder(), nullptr, scalars.indices.data()});
    }
    for_each_entry(halo, ListCode{halo_places, assembly.halo_finder(), tail ? scalars.offsets.data() : nullptr,
                                  scalars.indices.data()});
    if (size == 1) return scalars;

    const Index rows = local.rows / size;
    CsrPattern sum{{stream, Offset{rows} + 1}, {stream, Offset{local.rows} + 1}}, blocks;
    for_each(stream, sum.indices.size(), SumOfRows{size, sum.offsets.data(), sum.indices.data()});
    const ProductFactors factors{rows,
                                 {sum.offsets.data(), sum.indices.data()},
                                 {scalars.offsets.data(), scalars.indices.data()},
                                 scalars.offsets,
                                 local.rows,
                                 scalars.indices.size()};
    const ProductPlan plan(stream, factors, columns.first(), columns.last(), blocks);
    return blocks;
}

}  // namespace

template <class T>
PatternRows BlockMatrix<T>::plain_pattern(CsrPattern& copy) const {
    if (!owned.slices) return view().pattern;
    const Stream& stream = context().stream();
    copy = {{stream, Offset{rows.local_size()} + 1}, {stream, entries()}};
    for_each(stream, rows.local_size(), ListRow<T>{view(), copy.offsets.data(), nullptr});
    counts_to_offsets(copy.offsets);
    for_each(stream, rows.local_size(), ListRow<T>{view(), copy.offsets.data(), copy.indices.data()});
    return {copy.offsets.data(), copy.indices.data()};
}

template <class T>
MatrixPattern BlockMatrix<T>::packed_pattern(Packing packing) const {
    const Stream& stream = context().stream();
    const Partition all_rows = scaled(rows, height, 1), all_columns = scaled(columns.owners(), width, 1);
    RawRows raw = context().communicator().agree([&] {
        std::vector<GlobalIndex> halo;
        for (const GlobalIndex ghost : columns.ghosts()) {
            for (int k = 0; k < width; ++k) halo.push_back(ghost * width + k);
        }
        RawRows made{{stream, Offset{all_rows.local_size()} + 1},
                     {{stream, entries() * area()}, {stream, std::ssize(halo)}, -columns.first() * width},
                     {},
                     std::nullopt,
                     true,
                     packing.compress};
        if (!halo.empty()) made.columns.halo_columns.upload(halo);
        if (area() == 1) {
            stream.copy(made.offsets.data(), pattern.offsets.data(), made.offsets.bytes());
            stream.copy(made.columns.codes.data(), pattern.indices.data(), pattern.indices.bytes());
        } else {
            for_each_warp(stream, made.offsets.size(),
                          ExpandRow{view().pattern, all_rows.local_size(), height, width, made.offsets.data(),
                                    made.columns.codes.data()});
        }
        return made;
    });
    const auto assembly = std::make_shared<Assembly>(all_rows, all_columns, std::move(raw), packing.format);
    if (!packing.updatable) assembly->offsets = {};
    const Offset mine = entries() * area();
    return {all_rows, all_columns, assembly, assembly->local, assembly->halo, mine, context().communicator().sum(mine)};
}

template <class T, class From>
BlocksOf<T, From>::BlocksOf(const Matrix<From>& A, int size, bool in_place) : A_(A) {
    const Partition rows = scaled(A.rows(), 1, size), columns = scaled(A.columns(), 1, size);
    const Stream& stream = A.context().stream();
    A.context().communicator().agree([&] {
        const std::vector<GlobalIndex> halo = A.halo_columns().to_host();
        std::vector<GlobalIndex> ghosts = halo;
        for (GlobalIndex& ghost : ghosts) ghost /= size;
        BlockMatrix<T>& blocks = result_.emplace(BlockMatrix<T>{rows, Numbering(columns, ghosts), size, size});
        std::vector<Index> places;
        for (const GlobalIndex column : halo)
            places.insert(places.end(), {blocks.columns.code(column / size), static_cast<Index>(column % size)});
        if (!places.empty()) halo_places_ = Buffer<Index>(stream, places);

        const SparseView<From>& local = A.local();
        if constexpr (std::is_same_v<T, From>) {
            const bool has_long_rows = local.long_rows.count > 0 || A.halo().view().long_rows.count > 0;
            if (in_place && size == 1 && local.format == Format::sliced && !has_long_rows) {
                blocks.owned = local.sliced;
                blocks.owned.slices = local.sliced.borrowing;  // it is only read
                blocks.owned_entries = local.entries;
            }
        }
        blocks.pattern = list_blocks(*A.pattern().assembly, local, A.halo().view(), blocks.columns,
                                     {A.halo_rows().list.data(), halo_places_.data(), size}, blocks.owned.slices);
        blocks.values = Buffer<T>::zeros(stream, blocks.pattern.indices.size() * blocks.area());
    });
}

template <class T, class From>
void BlocksOf<T, From>::refresh() {
    const BlockRows<T> blocks = result_->view();
    if (!blocks.owned.slices)
        for_each_entry(A_.local().view(), PlaceValue<T, From>{{nullptr, nullptr, blocks.width}, blocks});
    for_each_entry(A_.halo().view(),
                   PlaceValue<T, From>{{A_.halo_rows().list.data(), halo_places_.data(), blocks.width}, blocks});
}

#define INSTANTIATE(T)              \
    template struct BlockMatrix<T>; \
    template class BlocksOf<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
template class BlocksOf<double, float>;

}  // namespace halosolve
