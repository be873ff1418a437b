#include <halosolve/io/format.hpp>
#include <halosolve/io/hdf5/array.hpp>
#include <halosolve/io/hdf5/soundness.hpp>

namespace halosolve::io::hdf5 {
namespace {

// Two doubles, under the names that the file's type has for the real and the imaginary part.
Id pair_type(hid_t stored) {
    for (const auto& [real, imaginary] : {std::pair{"r", "i"}, {"real", "imag"}}) {
        if (H5Tget_nmembers(stored) != 2) break;
        if (H5Tget_member_index(stored, real) < 0 || H5Tget_member_index(stored, imaginary) < 0) continue;
        Id type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(double));
        check(H5Tinsert(type, real, 0, H5T_NATIVE_DOUBLE));
        check(H5Tinsert(type, imaginary, sizeof(double), H5T_NATIVE_DOUBLE));
        return type;
    }
    bad_input("holds records that are not complex numbers");
}

}  // namespace

Array::Array(Id dataset) : dataset_(std::move(dataset)) {
    if (H5Iget_type(dataset_) != H5I_DATASET) bad_input("is not a dataset");
    // Asked first, since the extent of a virtual dataset can depend on its sources.
    const Id creation = H5Dget_create_plist(dataset_);
    if (H5Pget_layout(creation) == H5D_VIRTUAL || check(H5Pget_external_count(creation)) > 0) {
        bad_input("keeps its values in other files, and those are not followed");
    }

    const Id type = H5Dget_type(dataset_), space = H5Dget_space(dataset_);
    class_ = H5Tget_class(type);
    if (pairs()) pair_type(type);
    require_numbers(type);

    hsize_t extent[H5S_MAX_RANK] = {};
    const int dimensions = check(H5Sget_simple_extent_dims(space, extent, nullptr));
    if (dimensions > 2 || (dimensions == 2 && extent[0] != 1 && extent[1] != 1)) {
        bad_input("is a dense array of {} dimensions, not a vector", dimensions);
    }
    axis_ = dimensions == 2 && extent[0] == 1 ? 1 : 0;
    size_ = H5Sget_simple_extent_npoints(space);
    if (size_ < 0) bad_input("claims {} values", extent[axis_]);
    if (size_ > 0) require_stored(dataset_, axis_, size_);
}

Array Array::open(hid_t group, const std::string& member) {
    if (!has_member(group, member)) bad_input("lacks the dataset {}", member);
    return about(member, [&] { return Array(open_object(group, member)); });
}

Array Array::create(hid_t group, const char* member, hid_t type, Offset size) {
    const auto extent = static_cast<hsize_t>(size);
    const Id space = H5Screate_simple(1, &extent, nullptr), creation = creation_list(H5P_DATASET_CREATE);
    // Space is laid out now, so that writing changes no metadata.
    check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    return {H5Dcreate2(group, member, type, space, H5P_DEFAULT, creation, H5P_DEFAULT), size};
}

template <class Call, class Byte>
void Array::transfer(Call call, hid_t type, Offset first, Offset count, Byte* data) const {
    constexpr Offset most = Offset{1} << 25;  // elements, to stay below the 2 GiB of one MPI-IO call
    const Id in_file = H5Dget_space(dataset_);
    for (Offset done = 0; done < count; done += most) {
        hsize_t start[2] = {0, 0}, extent[2] = {1, 1};
        start[axis_] = first + done;
        extent[axis_] = lesser(most, count - done);
        if (H5Sget_simple_extent_type(in_file) != H5S_SCALAR) {
            check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, nullptr, extent, nullptr));
        }
        const Id in_memory = H5Screate_simple(1, &extent[axis_], nullptr);
        check(call(dataset_, type, in_memory, in_file, H5P_DEFAULT, data + done * H5Tget_size(type)));
    }
}

void Array::read(hid_t type, Offset first, Offset count, void* data) const {
    require_chunks(dataset_, axis_, first, count);
    transfer(H5Dread, type, first, count, static_cast<char*>(data));
}

std::vector<GlobalIndex> Array::read_integers(Offset first, Offset count) const {
    std::vector<GlobalIndex> values(count);
    read(H5T_NATIVE_INT64, first, count, values.data());
    return values;
}

std::vector<double> Array::read_reals(Offset first, Offset count) const {
    if (class_ == H5T_BITFIELD) {  // binsparse's booleans, which HDF5 converts only to other bit fields
        std::vector<std::uint64_t> bits(count);
        read(H5T_NATIVE_B64, first, count, bits.data());
        return {bits.begin(), bits.end()};
    }
    std::vector<double> values(count * parts_per_value(pairs()));
    const Id type = pairs() ? pair_type(Id(H5Dget_type(dataset_))) : Id(H5Tcopy(H5T_NATIVE_DOUBLE));
    read(type, first, count, values.data());
    return values;
}

void Array::write(Offset first, std::span<const GlobalIndex> values) const {
    transfer(H5Dwrite, H5T_NATIVE_INT64, first, std::ssize(values), std::as_bytes(values).data());
}

void Array::write(Offset first, std::span<const double> values) const {
    transfer(H5Dwrite, H5T_NATIVE_DOUBLE, first, std::ssize(values), std::as_bytes(values).data());
}

}  // namespace halosolve::io::hdf5
