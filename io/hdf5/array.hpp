// A dataset of numbers along one axis, which each rank reads or writes in ranges of its own.
#pragma once

#include <span>
#include <vector>

#include <halosolve/io/hdf5/library.hpp>
#include <halosolve/storage/types.hpp>

namespace halosolve::io::hdf5 {

class Array {
public:
    // Refuses a dataset that is of another kind, or whose values are not all in this file. So size() can be believed.
    explicit Array(Id dataset);
    // Errors name the member.
    static Array open(hid_t group, const std::string& member);
    // Collective.
    static Array create(hid_t group, const char* member, hid_t type, Offset size);

    Offset size() const { return size_; }
    bool integer() const { return class_ == H5T_INTEGER; }
    // Each element is a real and an imaginary part, as h5py and MATLAB store complex numbers.
    bool pairs() const { return class_ == H5T_COMPOUND; }

    std::vector<GlobalIndex> read_integers(Offset first, Offset count) const;
    // Two for each element, if those are pairs.
    std::vector<double> read_reals(Offset first, Offset count) const;
    void write(Offset first, std::span<const GlobalIndex> values) const;
    void write(Offset first, std::span<const double> values) const;

private:
    Array(Id dataset, Offset size) : dataset_(std::move(dataset)), size_(size) {}
    void read(hid_t type, Offset first, Offset count, void* data) const;
    // Calls H5Dread or H5Dwrite.
    template <class Call, class Byte>
    void transfer(Call call, hid_t type, Offset first, Offset count, Byte* data) const;

    Id dataset_;
    Offset size_ = 0;
    int axis_ = 0;  // the long one of a row or column with two dimensions
    H5T_class_t class_ = H5T_NO_CLASS;
};

}  // namespace halosolve::io::hdf5
