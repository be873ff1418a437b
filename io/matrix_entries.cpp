#include <algorithm>
#include <limits>

#include <halosolve/io/matrix_entries.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

// `largest` bounds the indices.
template <class Owned>
Owned upload_indices(const Stream& stream, const Owned& given, Offset largest) {
    const Indices& indices = given.array;
    if (indices.width() == sizeof(Index)) {
        const std::span narrow(static_cast<const Index*>(indices.data()), indices.size());
        return stream.on_gpu() ? Owned::of(Buffer<Index>(stream, narrow)) : given;
    }
    const std::span wide(static_cast<const GlobalIndex*>(indices.data()), indices.size());
    if (largest > std::numeric_limits<Index>::max()) {
        return stream.on_gpu() ? Owned::of(Buffer<GlobalIndex>(stream, wide)) : given;
    }

    constexpr Offset chunk = Offset{1} << 20;
    Buffer<Index> narrow(stream, indices.size());
    std::vector<Index> staged;
    for (Offset first = 0; first < indices.size(); first += chunk) {
        const auto part = wide.subspan(first, lesser(chunk, indices.size() - first));
        staged.assign(part.begin(), part.end());
        narrow.slice(first, std::ssize(part)).upload(staged);
    }
    return Owned::of(std::move(narrow));
}

}  // namespace

template <class T>
MatrixEntries<T>::MatrixEntries(Partition rows, Partition columns, bool triplets, Owned<Indices> major,
                                Owned<Indices> minor, Owned<Values<T>> values)
    : rows_(std::move(rows)),
      columns_(std::move(columns)),
      triplets_(triplets),
      major_(std::move(major)),
      minor_(std::move(minor)),
      values_(std::move(values)) {}

template <class T>
MatrixEntries<T>::MatrixEntries(const Partition& rows, const Partition& columns, HostRows<T> entries)
    : MatrixEntries(rows, columns, false, Owned<Indices>::of(std::move(entries.offsets)),
                    Owned<Indices>::of(std::move(entries.columns)), Owned<Values<T>>::of(std::move(entries.values))) {}

template <class T>
Offset MatrixEntries<T>::bytes() const {
    return major_.array.size() * major_.array.width() + minor_.array.size() * minor_.array.width() +
           values().size() * Offset{sizeof(T)};
}

template <class T>
void MatrixEntries<T>::upload() {
    if (std::exchange(uploaded_, true)) return;
    const Stream& stream = rows_.context().stream();
    rows_.context().communicator().agree([&] {
        major_ = upload_indices(stream, major_, triplets_ ? rows_.size() : values().size());
        minor_ = upload_indices(stream, minor_, columns_.size());
        if (!stream.on_gpu()) return;
        values_ = Owned<Values<T>>::of(Buffer<T>(stream, std::span(values().data(), values().size())));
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
