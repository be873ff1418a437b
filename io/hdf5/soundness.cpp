#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <zlib.h>

#include <halosolve/io/hdf5/library.hpp>
#include <halosolve/io/hdf5/soundness.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve::io::hdf5 {
namespace {

bool fills_its_bytes(hid_t type) { return H5Tget_offset(type) == 0 && H5Tget_precision(type) == 8 * H5Tget_size(type); }

// The fields determine each other, so damage to one shows.
bool is_usual_float(hid_t type) {
    std::size_t sign_at = 0, exponent_at = 0, exponent_bits = 0, mantissa_at = 0, mantissa_bits = 0;
    check(H5Tget_fields(type, &sign_at, &exponent_at, &exponent_bits, &mantissa_at, &mantissa_bits));
    if (mantissa_at != 0 || exponent_at != mantissa_bits || sign_at != exponent_at + exponent_bits) return false;
    if (exponent_bits < 2 || exponent_bits > 15 || H5Tget_ebias(type) != (1U << (exponent_bits - 1)) - 1) return false;
    const std::size_t bits = 8 * H5Tget_size(type);
    const bool x87 = sign_at == 79 && mantissa_bits == 64;  // padded, and with its leading 1 stored
    if (x87) return H5Tget_offset(type) == 0 && bits > sign_at && bits <= 128;
    return fills_its_bytes(type) && sign_at + 1 == bits && H5Tget_norm(type) == H5T_NORM_IMPLIED;
}

std::size_t element_bytes(hid_t dataset) { return H5Tget_size(Id(H5Dget_type(dataset))); }

struct Chunking {
    hsize_t extent[2] = {1, 1}, whole_bytes = 0;
    std::vector<H5Z_filter_t> filters;

    Chunking(hid_t dataset, hid_t creation) {
        check(H5Pget_chunk(creation, 2, extent));
        const std::size_t width = element_bytes(dataset);
        whole_bytes = extent[0] * extent[1] * width;
        if (whole_bytes == 0) bad_input("has a damaged chunk shape");
        for (int i = 0; i < check(H5Pget_nfilters(creation)); ++i) {
            unsigned parameter = 0;
            std::size_t count = 1;
            filters.push_back(check(H5Pget_filter2(creation, i, nullptr, &count, &parameter, 0, nullptr, nullptr)));
            // Shuffling keeps its own copy of the element size.
            if (filters.back() == H5Z_FILTER_SHUFFLE && parameter != width) bad_input("has a damaged shuffle filter");
        }
    }

    // Whether a stored chunk starts with a zlib stream of whole_bytes.
    bool deflated() const {
        std::span rest(filters);
        if (!rest.empty() && rest.front() == H5Z_FILTER_SHUFFLE) rest = rest.subspan(1);
        if (!rest.empty() && rest.back() == H5Z_FILTER_FLETCHER32) rest = rest.first(rest.size() - 1);
        return rest.size() == 1 && rest[0] == H5Z_FILTER_DEFLATE;
    }
};

bool inflates_to(std::span<Bytef> packed, hsize_t bytes) {
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
    stream.next_in = packed.data();
    stream.avail_in = packed.size();
    Bytef discarded[1 << 14];
    int status = Z_OK;
    while (status == Z_OK) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    const bool right = status == Z_STREAM_END && stream.total_out == bytes;
    inflateEnd(&stream);
    return right;
}

}  // namespace

void require_numbers(hid_t type) {
    bool usual = true;
    switch (H5Tget_class(type)) {
        case H5T_INTEGER:
        case H5T_BITFIELD:
            usual = fills_its_bytes(type);
            break;
        case H5T_FLOAT:
            usual = is_usual_float(type);
            break;
        case H5T_ENUM:
            require_numbers(Id(H5Tget_super(type)));
            break;
        case H5T_COMPOUND:
            for (int i = 0; i < check(H5Tget_nmembers(type)); ++i) {
                const Id member = H5Tget_member_type(type, i);
                require_numbers(member);
                usual = usual && H5Tget_member_offset(type, i) + H5Tget_size(member) <= H5Tget_size(type);
            }
            break;
        default:
            bad_input("does not hold numbers");
    }
    if (!usual) bad_input("has a number type that is damaged, or not a standard one");
}

// HDF5 makes up the values that were never written, however many the header claims.
void require_stored(hid_t dataset, int axis, Offset size) {
    const Id creation = H5Dget_create_plist(dataset), file = H5Iget_file_id(dataset);
    hsize_t file_bytes = 0;
    check(H5Fget_filesize(file, &file_bytes));
    const hsize_t stored_bytes = H5Dget_storage_size(dataset), elements = size;
    bool complete = stored_bytes / greater<hsize_t>(element_bytes(dataset), 1) >= elements;
    if (H5Pget_layout(creation) == H5D_CHUNKED) {
        const Chunking chunking(dataset, creation);
        hsize_t chunks = 0;
        check(H5Dget_num_chunks(dataset, Id(H5Dget_space(dataset)), &chunks));
        complete = chunks == (elements - 1) / chunking.extent[axis] + 1 &&
                   (!chunking.filters.empty() || stored_bytes == chunks * chunking.whole_bytes);
    }
    if (!complete || stored_bytes > file_bytes) {
        bad_input("claims {} values, but the file does not hold them all", size);
    }
}

void require_chunks(hid_t dataset, int axis, Offset first, Offset count) {
    const Id creation = H5Dget_create_plist(dataset);
    if (count == 0 || H5Pget_layout(creation) != H5D_CHUNKED) return;
    const Chunking chunking(dataset, creation);
    const hsize_t step = chunking.extent[axis], end = first + count;
    bool shape_to_confirm = chunking.deflated();  // all chunks have one shape, so inflating one is enough
    std::vector<Bytef> stored;
    hsize_t at[2] = {0, 0};
    for (at[axis] = first / step * step; at[axis] < end; at[axis] += step) {
        const auto require = [&](bool sound) {
            if (!sound) bad_input("has a dataset whose chunk at element {} is missing or damaged", at[axis]);
        };
        // The chunk is fetched since the call that only looks it up, H5Dget_chunk_info_by_coord, walks the whole index.
        hsize_t bytes = 0;
        std::uint32_t skipped = 0;  // a bit for each filter
        require(H5Dget_chunk_storage_size(dataset, at, &bytes) >= 0 && bytes > 0);
        stored.resize(bytes);
        require(H5Dread_chunk(dataset, H5P_DEFAULT, at, &skipped, stored.data()) >= 0);
        if (std::countr_zero(skipped) < std::ssize(chunking.filters)) {
            // A writer skips a filter that fails to shrink the chunk.
            require(bytes >= chunking.whole_bytes);
        } else if (std::exchange(shape_to_confirm, false)) {
            require(inflates_to(stored, chunking.whole_bytes));
        }
    }
}

}  // namespace halosolve::io::hdf5
