#include <algorithm>
#include <limits>

#include <halosolve/io/matrix_entries.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

template <class Owned, class Container>
Owned own(Container container) {
    const auto kept = std::make_shared<const Container>(std::move(container));
    return {*kept, kept};
}

// `largest` bounds the indices, which are 64 bits wide.
template <class Owned>
Owned upload_indices(const Stream& stream, const Indices& indices, Offset largest) {
    const std::span wide(static_cast<const GlobalIndex*>(indices.data()), indices.size());
    if (largest > std::numeric_limits<Index>::max()) return own<Owned>(Buffer<GlobalIndex>(stream, wide));

    constexpr Offset chunk = Offset{1} << 20;
    Buffer<Index> narrow(stream, indices.size());
    std::vector<Index> staged;
    for (Offset first = 0; first < indices.size(); first += chunk) {
        const auto part = wide.subspan(first, lesser(chunk, indices.size() - first));
        staged.assign(part.begin(), part.end());
        narrow.slice(first, std::ssize(part)).upload(staged);
    }
    return own<Owned>(std::move(narrow));
}

}  // namespace

template <class T>
MatrixEntries<T>::MatrixEntries(Partition rows, Partition columns, bool triplets, std::vector<Offset> major,
                                std::vector<GlobalIndex> minor, Owned<Values<T>> values)
    : rows_(std::move(rows)),
      columns_(std::move(columns)),
      triplets_(triplets),
      major_(own<Owned<Indices>>(std::move(major))),
      minor_(own<Owned<Indices>>(std::move(minor))),
      values_(std::move(values)) {}

template <class T>
MatrixEntries<T>::MatrixEntries(const Partition& rows, const Partition& columns, HostRows<T> entries)
    : MatrixEntries(rows, columns, false, std::move(entries.offsets), std::move(entries.columns),
                    own<Owned<Values<T>>>(std::move(entries.values))) {}

template <class T>
void MatrixEntries<T>::upload() {
    if (std::exchange(uploaded_, true)) return;
    const Stream& stream = rows_.context().stream();
    rows_.context().communicator().agree([&] {
        major_ = upload_indices<Owned<Indices>>(stream, major_.array, triplets_ ? rows_.size() : values().size());
        minor_ = upload_indices<Owned<Indices>>(stream, minor_.array, columns_.size());
        if (!stream.on_gpu()) return;
        values_ = own<Owned<Values<T>>>(Buffer<T>(stream, std::span(values().data(), values().size())));
    });
}

template <class T>
Matrix<T> MatrixEntries<T>::assemble(Format format) const {
    if (triplets_) return {rows_, columns_, Triplets<T>{major_.array, minor_.array, values()}, format};
    return {rows_, columns_, CsrRows<T>{major_.array, minor_.array, values()}, format};
}

#define INSTANTIATE(T) template class MatrixEntries<T>;
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve
