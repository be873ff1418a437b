// The layouts are those of "Global Heap" in the HDF5 File Format Specification.
#include <cstdint>

#include <halosolve/io/hdf5/heap_string.hpp>
#include <halosolve/io/hdf5/library.hpp>
#include <halosolve/io/raw_file.hpp>

namespace halosolve::io::hdf5 {
namespace {

using Size = std::uint64_t;

void require(bool sound) {
    if (!sound) bad_input("has a string attribute that is damaged, or whose heap is");
}

Size little_endian(std::string_view bytes) {
    Size value = 0;
    for (std::size_t i = bytes.size(); i-- > 0;) value = value << 8 | static_cast<std::uint8_t>(bytes[i]);
    return value;
}

Size padded(Size bytes) { return (bytes + 7) / 8 * 8; }

// What the attribute itself stores: the text's length, the address of a collection, and an index into that. HDF5 hands
// these bytes only to conversion functions, so one that leaves them as they are is registered for this read.
std::string read_reference(hid_t attribute, std::size_t bytes) {
    require(H5Aget_storage_size(attribute) == bytes);
    const H5T_conv_t keep = [](hid_t, hid_t, H5T_cdata_t*, size_t, size_t, size_t, void*, void*, hid_t) { return 0; };
    const char* name = "halosolve heap reference";
    const Id stored = H5Aget_type(attribute), raw = H5Tcreate(H5T_OPAQUE, bytes);
    std::string reference(bytes, '\0');
    check(H5Tregister(H5T_PERS_SOFT, name, stored, raw, keep));
    const herr_t status = H5Aread(attribute, raw, reference.data());
    check(H5Tunregister(H5T_PERS_SOFT, name, H5I_INVALID_HID, H5I_INVALID_HID, keep));
    require(status >= 0);
    return reference;
}

std::string name_of(hid_t file) {
    std::string name(check(H5Fget_name(file, nullptr, 0)), '\0');
    check(H5Fget_name(file, name.data(), name.size() + 1));
    return name;
}

// A file's bytes at HDF5's addresses, which start after the user block.
class AddressSpace {
public:
    AddressSpace(hid_t file, Size user_block) : file_(name_of(file)), base_(user_block), size_(file_.size() - base_) {}

    bool holds(Size address, Size bytes) const { return address <= size_ && bytes <= size_ - address; }

    std::string read(Size address, Size bytes) {
        require(holds(address, bytes));
        return file_.read(static_cast<Offset>(base_ + address), static_cast<Offset>(bytes));
    }

private:
    RawFile file_;
    Size base_, size_;
};

}  // namespace

std::string read_heap_string(hid_t attribute) {
    const Id file = H5Iget_file_id(attribute), creation = H5Fget_create_plist(file);
    std::size_t address_bytes = 0, length_bytes = 0;
    hsize_t user_block = 0;
    check(H5Pget_sizes(creation, &address_bytes, &length_bytes));
    check(H5Pget_userblock(creation, &user_block));

    const std::string reference = read_reference(attribute, 4 + address_bytes + 4);
    const Size length = little_endian(reference.substr(0, 4));
    const Size collection = little_endian(reference.substr(4, address_bytes));
    const Size index = little_endian(reference.substr(4 + address_bytes));
    if (length == 0) return {};

    // The collection and each object in it start with 8 bytes and a size. The collection's counts its own header.
    AddressSpace raw(file, user_block);
    const Size header_bytes = padded(8 + length_bytes);
    const auto size_in = [&](const std::string& header) { return little_endian(header.substr(8, length_bytes)); };
    const std::string start = raw.read(collection, header_bytes);
    require(start.starts_with("GCOL\1") && raw.holds(collection, size_in(start)));
    const Size end = collection + size_in(start);
    for (Size at = collection + header_bytes;;) {
        const std::string header = raw.read(at, header_bytes);
        const Size found = little_endian(header.substr(0, 2)), size = size_in(header);
        at += header_bytes;
        // Object 0 is the free space, which comes last.
        require(found != 0 && at <= end && size <= end - at);
        if (found == index) {
            require(size == length);
            return raw.read(at, size);
        }
        at += padded(size);
    }
}

}  // namespace halosolve::io::hdf5
