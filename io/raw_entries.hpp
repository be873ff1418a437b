// A rank's share of an object as it was read, in arrays that are cheap to fill. For the library's own sources.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <new>
#include <vector>

#include <sys/mman.h>

#include <halosolve/storage/types.hpp>

namespace halosolve {
namespace io {

// Faulting in small pages, and zeroing them again, would take longer than reading a file into them. A stream's
// pool is of no use here, since these arrays are made once, and may have room that is never touched.
template <class T>
struct UnzeroedAllocator {
    using value_type = T;

    UnzeroedAllocator() = default;
    template <class U>
    UnzeroedAllocator(const UnzeroedAllocator<U>& /*other*/) {}
    bool operator==(const UnzeroedAllocator&) const = default;

    T* allocate(std::size_t count) {
        constexpr std::size_t huge_page = std::size_t{2} << 20, cache_line = 64;
        const std::size_t bytes = count * sizeof(T), alignment = bytes >= 2 * huge_page ? huge_page : cache_line;
        void* data = nullptr;
        if (posix_memalign(&data, alignment, bytes) != 0) throw std::bad_alloc();
        if (alignment == huge_page) madvise(data, bytes, MADV_HUGEPAGE);
        return static_cast<T*>(data);
    }
    void deallocate(T* data, std::size_t /*count*/) { std::free(data); }
    void construct(T* /*element*/) {}
};

// resize() leaves the new elements undefined.
template <class T>
using HostArray = std::vector<T, UnzeroedAllocator<T>>;

// Indices from 0 up, 32 bits wide until one needs more.
class IndexArray {
public:
    // Returns work(array), for the HostArray in use.
    auto visit(auto work) { return is_wide_ ? work(wide_) : work(narrow_); }
    auto visit(auto work) const { return is_wide_ ? work(wide_) : work(narrow_); }

    Offset size() const { return is_wide_ ? std::ssize(wide_) : std::ssize(narrow_); }
    GlobalIndex operator[](Offset i) const { return is_wide_ ? wide_[i] : narrow_[i]; }
    // No index is above this.
    GlobalIndex limit() const { return is_wide_ ? std::numeric_limits<GlobalIndex>::max() : narrow_limit; }

    void push_back(GlobalIndex index) {
        admit(index);
        is_wide_ ? wide_.push_back(index) : narrow_.push_back(static_cast<Index>(index));
    }
    void reserve(Offset count) { is_wide_ ? wide_.reserve(count) : narrow_.reserve(count); }
    // New elements are undefined, and can take indices up to `largest`.
    void resize(Offset count, GlobalIndex largest = 0) {
        admit(largest);
        is_wide_ ? wide_.resize(count) : narrow_.resize(count);
    }
    void fill(Offset first, Offset last, GlobalIndex index) {
        visit([&](auto& array) { std::fill(array.begin() + first, array.begin() + last, index); });
    }
    // Overwrites the elements from `first` on, which must be at least as wide as the other's.
    void assign(Offset first, const IndexArray& other) {
        visit([&](auto& to) {
            other.visit([&](const auto& from) { std::copy(from.begin(), from.end(), to.begin() + first); });
        });
    }

private:
    static constexpr GlobalIndex narrow_limit = std::numeric_limits<Index>::max();

    void admit(GlobalIndex index) {
        if (index <= narrow_limit || is_wide_) return;
        wide_.reserve(narrow_.capacity());
        wide_.assign(narrow_.begin(), narrow_.end());
        narrow_ = HostArray<Index>();
        is_wide_ = true;
    }

    HostArray<Index> narrow_;
    HostArray<GlobalIndex> wide_;
    bool is_wide_ = false;
};

}  // namespace io

// Indices are global, 0-based and within the object's shape.
struct RawEntries {
    enum class Form {
        dense,    // a value for each of this rank's rows
        csr,      // this rank's rows: offsets and columns
        triplets  // any rank's entries: rows and columns
    };
    Form form = Form::triplets;
    io::IndexArray offsets, rows, columns;
    io::HostArray<double> parts;  // the values: two parts each, if the object is complex

    // Turns CSR into triplets. Run k of the entries is in row row_of(k), which is at most `largest`.
    void spell_out_rows(GlobalIndex largest, auto row_of) {
        rows.resize(columns.size(), largest);
        for (Offset k = 0; k + 1 < offsets.size(); ++k) rows.fill(offsets[k], offsets[k + 1], row_of(k));
        offsets = {};
        form = Form::triplets;
    }
};

}  // namespace halosolve
