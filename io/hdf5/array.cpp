#include <halosolve/io/hdf5/array.hpp>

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

Array::Array(Id dataset) : dataset_(std::move(dataset)), type_(H5Dget_type(dataset_)), class_(H5Tget_class(type_)) {}

Array::Array(Id dataset, const ReadOptions& options) : Array(std::move(dataset)) {
    // Asked first, since the extent of a virtual dataset can depend on its sources.
    const Id creation = H5Dget_create_plist(dataset_);
    const bool elsewhere = H5Pget_layout(creation) == H5D_VIRTUAL || check(H5Pget_external_count(creation)) > 0;
    if (elsewhere && !options.follow_links) {
        bad_input("keeps its values in other files, and those are only followed with --follow-links");
    }
    if (pairs()) pair_type(type_);
    require_numbers(type_);
    measure();
    if (size_ == 0 || elsewhere) return;
    if (H5Pget_layout(creation) == H5D_CHUNKED) {
        const hsize_t height = chunking_.emplace(dataset_, creation, whole_).first_chunk().extent[0];
        slab_ = static_cast<Offset>(lesser(height, whole_.extent[0]) * whole_.extent[1] * whole_.extent[2]);
    } else {
        require_stored(dataset_, size_);
        if (!options.follow_links && H5Pget_layout(creation) == H5D_CONTIGUOUS) find_in_place();
    }
}

void Array::find_in_place() {
    const auto is = [&](hid_t type) { return check(H5Tequal(type_, type)) > 0; };
    if (!is(H5T_NATIVE_DOUBLE) && !is(H5T_NATIVE_INT64) && !is(H5T_NATIVE_INT32)) return;
    const haddr_t start = H5Dget_offset(dataset_);
    std::string name(check(H5Fget_name(dataset_, nullptr, 0)), '\0');
    check(H5Fget_name(dataset_, name.data(), name.size() + 1));
    RawFile file(name);
    if (start <= static_cast<haddr_t>(file.size()))
        in_place_ = {std::move(file), static_cast<Offset>(start), static_cast<Offset>(H5Tget_size(type_))};
}

void Array::read_in_place(Offset first, Offset count, void* data) const {
    if (first + count > size_) bad_input("has changed while it was read");
    in_place_->file.read(in_place_->start + first * in_place_->width, count * in_place_->width, data);
}

void Array::measure() {
    const Id space = H5Dget_space(dataset_);
    dimensions_ = check(H5Sget_simple_extent_ndims(space));
    if (dimensions_ > most_dimensions) bad_input("is a dense array of {} dimensions", dimensions_);
    check(H5Sget_simple_extent_dims(space, whole_.extent, nullptr));
    size_ = H5Sget_simple_extent_type(space) == H5S_NULL ? 0 : 1;
    for (const hsize_t extent : whole_.extent) {
        constexpr Offset most = Offset{1} << 56;  // so that bytes can be counted too
        if (extent > most || __builtin_mul_overflow(size_, extent, &size_) || size_ > most) {
            bad_input("claims over {} values", most);
        }
    }
}

Array Array::open(hid_t group, const std::string& member, const ReadOptions& options) {
    const auto open_it = [&] {
        Id dataset = open_object(group, member, options.follow_links);
        if (H5Iget_type(dataset) != H5I_DATASET) bad_input("is not a dataset");
        return Array(std::move(dataset), options);
    };
    if (member == ".") return open_it();
    if (!has_member(group, member)) bad_input("lacks the dataset {}", member);
    return about(member, open_it);
}

void Array::create(hid_t group, const std::string& member, hid_t type, Offset size) {
    const auto extent = static_cast<hsize_t>(size);
    const Id space = H5Screate_simple(1, &extent, nullptr), creation = creation_list(H5P_DATASET_CREATE);
    check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    const Id dataset = H5Dcreate2(group, member.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

Array Array::open_created(hid_t group, const std::string& member) {
    Array array(open_object(group, member, false));
    array.measure();
    return array;
}

// The longest run of at most `count` elements from `first` that is a box.
Box Array::box_at(Offset first, Offset count) const {
    Box box;
    hsize_t stride = whole_.size();
    bool widened = false;
    for (int d = 0; d < most_dimensions; ++d) {
        stride /= whole_.extent[d];
        box.start[d] = first / stride % whole_.extent[d];
        if (widened) {
            box.extent[d] = whole_.extent[d];
        } else if (first % stride == 0 && static_cast<hsize_t>(count) >= stride) {
            box.extent[d] = lesser(count / stride, whole_.extent[d] - box.start[d]);
            widened = true;
        }
    }
    return box;
}

void Array::for_each_box(Offset first, Offset count,
                         const std::function<void(const Box&, hid_t, hid_t, Offset)>& move) const {
    constexpr Offset most = Offset{1} << 25;  // elements, to stay below the 2 GiB of one MPI-IO call
    if (first + count > size_) bad_input("has changed while it was read");
    const Id in_file = H5Dget_space(dataset_);
    for (Offset done = 0; done < count;) {
        const Box box = box_at(first + done, lesser(most, count - done));
        if (dimensions_ > 0)
            check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, box.start, nullptr, box.extent, nullptr));
        move(box, Id(H5Screate_simple(greater(dimensions_, 1), box.extent, nullptr)), in_file, done);
        done += static_cast<Offset>(box.size());
    }
}

void Array::read(hid_t type, Offset first, Offset count, void* data) const {
    for_each_box(first, count, [&](const Box& box, hid_t in_memory, hid_t in_file, Offset done) {
        if (chunking_) chunking_->require_sound(dataset_, box);
        char* to = static_cast<char*>(data) + done * H5Tget_size(type);
        check(H5Dread(dataset_, type, in_memory, in_file, H5P_DEFAULT, to));
    });
}

void Array::read(Offset first, std::span<GlobalIndex> out) const {
    if (!takes_threads(NumberKind::integers)) return read(H5T_NATIVE_INT64, first, std::ssize(out), out.data());
    if (in_place_->width == sizeof(GlobalIndex)) return read_in_place(first, std::ssize(out), out.data());
    std::vector<Index> stored(out.size());
    read_narrow(first, stored);
    std::copy(stored.begin(), stored.end(), out.begin());
}

bool Array::narrow() const { return integer() && H5Tget_size(type_) == sizeof(Index); }

void Array::read_narrow(Offset first, std::span<Index> out) const {
    if (in_place_) return read_in_place(first, std::ssize(out), out.data());
    read(H5Tget_sign(type_) == H5T_SGN_NONE ? H5T_NATIVE_UINT32 : H5T_NATIVE_INT32, first, std::ssize(out), out.data());
}

void Array::read(Offset first, std::span<double> out) const {
    if (takes_threads(NumberKind::reals)) {
        read_in_place(first, std::ssize(out), out.data());
    } else if (pairs()) {
        read(pair_type(type_), first / 2, std::ssize(out) / 2, out.data());
    } else if (class_ == H5T_BITFIELD) {  // binsparse's booleans, which HDF5 converts only to other bit fields
        std::vector<std::uint64_t> bits(out.size());
        read(H5T_NATIVE_B64, first, std::ssize(bits), bits.data());
        std::copy(bits.begin(), bits.end(), out.begin());
    } else {
        read(H5T_NATIVE_DOUBLE, first, std::ssize(out), out.data());
    }
}

void Array::write(hid_t type, Offset first, std::span<const std::byte> data) const {
    const auto width = static_cast<Offset>(H5Tget_size(type));
    for_each_box(first, std::ssize(data) / width, [&](const Box& /*box*/, hid_t in_memory, hid_t in_file, Offset done) {
        check(H5Dwrite(dataset_, type, in_memory, in_file, H5P_DEFAULT, data.data() + done * width));
    });
}

}  // namespace halosolve::io::hdf5
