// A dataset of numbers, seen as one run in C order, which each rank reads or writes in ranges of its own.
#pragma once

#include <halosolve/io/hdf5/library.hpp>
#include <halosolve/io/hdf5/soundness.hpp>
#include <halosolve/io/raw_file.hpp>
#include <halosolve/io/stored_arrays.hpp>

namespace halosolve::io::hdf5 {

class Array final : public StoredArray {
public:
    // Refuses a dataset that is of another kind, or whose values are not all in this file. So size() can be believed,
    // unless the options let it follow links.
    Array(Id dataset, const ReadOptions& options);
    // Errors name the member, unless that is ".", the dataset itself.
    static Array open(hid_t group, const std::string& member, const ReadOptions& options);

    // Lays out a dataset, so that writing changes no metadata.
    static void create(hid_t group, const std::string& member, hid_t type, Offset size);
    static Array open_created(hid_t group, const std::string& member);

    // In elements. A scalar has no dimensions.
    Offset size() const { return size_; }
    std::vector<GlobalIndex> shape() const { return {whole_.extent, whole_.extent + dimensions_}; }
    bool integer() const { return class_ == H5T_INTEGER; }
    // Each element is a real and an imaginary part, as h5py and MATLAB store complex numbers.
    bool pairs() const { return class_ == H5T_COMPOUND; }
    Offset parts() const { return size_ * parts_per_value(pairs()); }

    void read(Offset first, std::span<double> out) const override;
    void read(Offset first, std::span<GlobalIndex> out) const override;
    bool narrow() const override;
    void read_narrow(Offset first, std::span<Index> out) const override;
    bool takes_threads(NumberKind kind) const override {
        return in_place_ && integer() == (kind == NumberKind::integers);
    }
    Offset granule() const override { return slab_ * parts_per_value(pairs()); }

    void write(hid_t type, Offset first, std::span<const std::byte> data) const;

private:
    explicit Array(Id dataset);
    void measure();
    void find_in_place();
    void read_in_place(Offset first, Offset count, void* data) const;
    Box box_at(Offset first, Offset count) const;
    void read(hid_t type, Offset first, Offset count, void* data) const;
    // Calls move(box, its space in memory, its space in the file, the elements before it) until the range is covered.
    void for_each_box(Offset first, Offset count,
                      const std::function<void(const Box&, hid_t in_memory, hid_t in_file, Offset done)>& move) const;

    Id dataset_, type_;
    H5T_class_t class_;
    int dimensions_ = 0;
    Box whole_;
    Offset size_ = 0, slab_ = 1;  // the elements in a layer of chunks
    std::optional<Chunking> chunking_;
    // Numbers that lie in the file just as in memory. They are read past HDF5, which takes one thread at a time.
    struct InPlace {
        RawFile file;
        Offset start, width;
    };
    std::optional<InPlace> in_place_;
};

}  // namespace halosolve::io::hdf5
