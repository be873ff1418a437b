#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include <zlib.h>

#include <halosolve/io/hdf5/library.hpp>
#include <halosolve/io/hdf5/soundness.hpp>
#include <halosolve/io/text/fields.hpp>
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

[[noreturn]] void refuse_claim(hsize_t size) {
    bad_input("claims {} values, but the file does not hold them all", size);
}

hsize_t stored_bytes(hid_t dataset, hsize_t size) {
    hsize_t file_bytes = 0;
    check(H5Fget_filesize(Id(H5Iget_file_id(dataset)), &file_bytes));
    const hsize_t bytes = H5Dget_storage_size(dataset);
    if (bytes > file_bytes) refuse_claim(size);
    return bytes;
}

// Nothing, if the stream is damaged or gives over `most` bytes. HDF5 would find memory for however many there are.
std::optional<hsize_t> inflated_size(std::span<Bytef> packed, hsize_t most) {
    z_stream stream{};
    if (inflateInit(&stream) != Z_OK) throw std::bad_alloc();
    stream.next_in = packed.data();
    stream.avail_in = packed.size();
    Bytef discarded[1 << 16];
    int status = Z_OK;
    while (status == Z_OK && stream.total_out <= most) {
        stream.next_out = discarded;
        stream.avail_out = sizeof discarded;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    const hsize_t bytes = stream.total_out;
    inflateEnd(&stream);
    return status == Z_STREAM_END && bytes <= most ? std::optional(bytes) : std::nullopt;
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
void require_stored(hid_t dataset, Offset size) {
    if (stored_bytes(dataset, size) / greater<hsize_t>(element_bytes(dataset), 1) < static_cast<hsize_t>(size))
        refuse_claim(size);
}

Chunking::Chunking(hid_t dataset, hid_t creation, const Box& whole) {
    check(H5Pget_chunk(creation, most_dimensions, chunk_.extent));
    const std::size_t width = element_bytes(dataset);
    hsize_t needed = 1, chunks = 0;
    chunk_bytes_ = width;
    for (int d = 0; d < most_dimensions; ++d) {
        if (__builtin_mul_overflow(chunk_bytes_, chunk_.extent[d], &chunk_bytes_) || chunk_bytes_ == 0) {
            bad_input("has a damaged chunk shape");
        }
        needed *= (whole.extent[d] - 1) / chunk_.extent[d] + 1;
    }
    read_filters(creation, width);

    const hsize_t stored = stored_bytes(dataset, whole.size());
    check(H5Dget_num_chunks(dataset, Id(H5Dget_space(dataset)), &chunks));
    if (chunks != needed || (filters_.empty() && stored != chunks * chunk_bytes_)) refuse_claim(whole.size());
    // gzip shrinks nothing more than 1032 times. A chunk is decoded whole, however little of it is used.
    constexpr hsize_t always_believed = 1 << 26, best_ratio = 1100;
    const hsize_t bytes = whole.size() * width;
    if (bytes > always_believed + best_ratio * stored || chunk_bytes_ > always_believed + 2 * bytes) {
        bad_input("claims {} values, in chunks of {} bytes, from only {} stored bytes", whole.size(), chunk_bytes_,
                  stored);
    }
}

void Chunking::read_filters(hid_t creation, std::size_t width) {
    for (int i = 0; i < check(H5Pget_nfilters(creation)); ++i) {
        unsigned parameter = 0;
        std::size_t count = 1;
        char name[64] = "";
        const H5Z_filter_t filter =
            check(H5Pget_filter2(creation, i, nullptr, &count, &parameter, sizeof name, name, nullptr));
        if (H5Zfilter_avail(filter) <= 0) {
            bad_input("needs the filter {} ({}), which this HDF5 lacks; use gzip, or set HDF5_PLUGIN_PATH",
                      quoted_word(name), filter);
        }
        // Shuffling keeps its own copy of the element size.
        if (filter == H5Z_FILTER_SHUFFLE && parameter != width) bad_input("has a damaged shuffle filter");
        if (filter != H5Z_FILTER_FLETCHER32 && std::ranges::count(filters_, H5Z_FILTER_DEFLATE) > 0) {
            bad_input("has another filter after gzip, so the size of its chunks cannot be checked");
        }
        filters_.push_back(filter);
    }
}

bool Chunking::sound(hid_t dataset, const hsize_t* at, std::vector<Bytef>& stored) const {
    // The chunk is fetched since the call that only looks it up, H5Dget_chunk_info_by_coord, walks the whole index.
    hsize_t bytes = 0;
    std::uint32_t skipped = 0;  // a bit for each filter
    if (H5Dget_chunk_storage_size(dataset, at, &bytes) < 0 || bytes == 0) return false;
    stored.resize(bytes);
    if (H5Dread_chunk(dataset, H5P_DEFAULT, at, &skipped, stored.data()) < 0) return false;
    // A writer skips a filter that fails to shrink the chunk.
    if (std::countr_zero(skipped) < std::ssize(filters_) && bytes < chunk_bytes_) return false;
    const auto gzip = std::ranges::find(filters_, H5Z_FILTER_DEFLATE);
    if (gzip == filters_.end() || (skipped >> (gzip - filters_.begin()) & 1) != 0) return true;
    const bool same_size =
        std::all_of(filters_.begin(), gzip, [](auto filter) { return filter == H5Z_FILTER_SHUFFLE; });
    const auto inflated = inflated_size(stored, same_size ? chunk_bytes_ : 2 * chunk_bytes_ + 1024);
    return inflated && (!same_size || *inflated == chunk_bytes_);
}

void Chunking::require_sound(hid_t dataset, const Box& box) const {
    hsize_t at[most_dimensions] = {};
    std::vector<Bytef> stored;
    const std::function<void(int)> walk = [&](int d) {
        if (d == most_dimensions) {
            if (!sound(dataset, at, stored))
                bad_input("has a dataset whose chunk at element {} is missing or damaged", at[0]);
            return;
        }
        const hsize_t step = chunk_.extent[d];
        for (at[d] = box.start[d] / step * step; at[d] < box.start[d] + box.extent[d]; at[d] += step) walk(d + 1);
    };
    walk(0);
}

}  // namespace halosolve::io::hdf5
