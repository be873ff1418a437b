#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/sparse_conversion.hpp>

namespace halosolve {
namespace {

struct MakeRoomForDiagonal {
    const Index* diagonal_slots;
    Index* lengths;
    HALOSOLVE_HD void operator()(Offset row) const { lengths[row] += diagonal_slots[row] < 0 ? 1 : 0; }
};

struct RowLength {
    const Index* lengths;
    HALOSOLVE_HD Max<Index> operator()(Offset row) const { return {lengths[row]}; }
};

struct CountRowSlots {
    const Index* lengths;
    Offset* sizes;
    HALOSOLVE_HD Offset operator()(Offset row) const { return sizes[row] = lengths[row]; }
};

struct CountSliceSlots {
    RowLength length;
    Offset rows, height;
    Offset* sizes;

    HALOSOLVE_HD Offset operator()(Offset slice) const {
        const Offset first = slice * height;
        const Offset size =
            height * warp::sum(lesser(height, rows - first), [&](Offset i) { return length(first + i); }).value;
        warp::once([&] { sizes[slice] = size; });
        return size;
    }
};

struct Places {
    EllView<char> layout;
    const Index* diagonal_slots;
    Index* indices;

    // CSR is spared the division.
    HALOSOLVE_HD Offset at(Index row, Index k) const {
        return layout.height == 1 && layout.starts ? layout.starts[row] + k : layout.position(row, k);
    }
    // As the rows' epilogue, it gives a new diagonal entry its column.
    HALOSOLVE_HD void operator()(Index row, Nothing /*sum*/) const {
        if (diagonal_slots && diagonal_slots[row] < 0 && indices) indices[at(row, 0)] = row;
    }
};

template <class T>
struct PlaceEntry {
    Places places;
    AnyOutput values;

    HALOSOLVE_HD void operator()(Index row, Index k, Index column, const T& value) const {
        const Index diagonal = places.diagonal_slots ? places.diagonal_slots[row] : 0;
        const Offset at = places.at(row, k == diagonal ? 0 : k < diagonal || diagonal < 0 ? k + 1 : k);
        if (places.indices) places.indices[at] = column;
        values.with<!is_complex<T>, true>(
            at, [&](auto& to) { to = static_cast<std::remove_reference_t<decltype(to)>>(value); });
    }
};

template <class T>
struct TakeValue {
    const Offset* offsets;
    const Origin* origins;
    const T* values;
    bool conjugated;

    HALOSOLVE_HD void operator()(Index row, Index k, Index /*column*/, T& value) const {
        const Offset e = offsets[row] + k;
        const T given = values[origins ? origins[e] : e];
        value = conjugated ? conjugate(given) : given;
    }
};

}  // namespace

Placement::Placement(const PatternView& A, Index slice_height, RowOrder order)
    : height(slice_height), lengths(row_lengths(A)) {
    if (height < 0) bad_input("a slice cannot have {} rows", height);
    const Stream& stream = A.stream;
    if (order == RowOrder::diagonal_first) {
        diagonal_slots = Buffer<Index>(stream, A.rows);
        find_diagonal(A, diagonal_slots.data());
        for_each(stream, A.rows, MakeRoomForDiagonal{diagonal_slots.data(), lengths.data()});
    }
    if (height == unsliced) {
        slots = Offset{A.rows} * greater(0, for_each(stream, A.rows, RowLength{lengths.data()}).value);
        return;
    }
    const Offset slices = ceil_div(A.rows, height);
    starts = Buffer<Offset>(stream, slices + 1);
    slots = height == 1
                ? for_each(stream, slices, CountRowSlots{lengths.data(), starts.data()})
                : for_each_warp(stream, slices, CountSliceSlots{{lengths.data()}, A.rows, height, starts.data()});
    counts_to_offsets(starts);
}

template <class T>
void place_entries(const SparseView<T>& A, const Placement& placement, Index* indices, AnyOutput values) {
    const Places places{{placement.height == unsliced ? A.rows : placement.height, placement.starts.data()},
                        placement.diagonal_slots.data(),
                        indices};
    reduce_rows(A, PlaceEntry<T>{places, values}, places);
}

template <class T>
void take_values(LocalMatrix<T>& A, const Offset* offsets, const Origin* origins, const T* values, bool conjugated) {
    for_each_entry(A.view(), TakeValue<T>{offsets, origins, values, conjugated});
    A.values_changed();
}

template <class T>
LocalMatrix<T> pack(const SparseView<T>& A, Format format) {
    const auto from_csr = [&](const CsrView<T>& csr) {
        const RowRanges ranges{A.rows, A.columns, csr.offsets, csr.indices};
        LocalMatrix<T> packed(std::make_shared<SparsePattern>(A.stream, ranges, format));
        take_values<T>(packed, csr.offsets, nullptr, csr.values, false);
        return packed;
    };
    check(A, "the matrix to pack");
    return A.format == Format::csr && A.long_entries == 0 ? from_csr(A.csr) : from_csr(to_csr(A).csr);
}

#define INSTANTIATE(T)                                                                           \
    template void place_entries<T>(const SparseView<T>&, const Placement&, Index*, AnyOutput);   \
    template void take_values<T>(LocalMatrix<T>&, const Offset*, const Origin*, const T*, bool); \
    template LocalMatrix<T> pack<T>(const SparseView<T>&, Format);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
