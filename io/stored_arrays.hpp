// Reads a rank's share of an object that a binary file keeps as arrays: dense, as coordinates, or compressed.
#pragma once

#include <memory>
#include <span>
#include <string>

#include <halosolve/io/format.hpp>

namespace halosolve::io {

enum class NumberKind { integers, reals };

// Positions count real numbers, so a complex value takes two.
class StoredArray {
public:
    virtual ~StoredArray() = default;

    virtual void read(Offset first, std::span<double> out) const = 0;
    virtual void read(Offset first, std::span<GlobalIndex> out) const = 0;
    // Whether it holds 32-bit integers, which read_narrow() then copies as they are.
    virtual bool narrow() const = 0;
    virtual void read_narrow(Offset first, std::span<Index> out) const = 0;
    // Whether several threads may read it as that kind at once.
    virtual bool takes_threads(NumberKind /*kind*/) const { return false; }
    // Reads that start and end at multiples of this decode nothing twice.
    virtual Offset granule() const { return 1; }
};

// The names of an object's arrays; those that it lacks are empty. A line is a row, or with `by_columns` a column.
struct ArrayLayout {
    std::string pointers{};  // where the entries of each line start
    std::string major{};     // the line of each pointer or, without pointers, of each entry
    std::string minor{};     // each entry's place in its line
    std::string values{};
    bool by_columns = false;
    bool iso = false;  // one value stands for all
    Symmetry symmetry = Symmetry::general;
    Offset lines = 0;  // that have a pointer

    bool dense() const { return pointers.empty() && major.empty() && minor.empty(); }
};

// It does not communicate, and leaves mirroring to the caller. The arrays must be as long as the object says.
class ArrayReader {
public:
    using Open = std::function<std::unique_ptr<StoredArray>(const std::string& name)>;
    ArrayReader(const FileObject& object, const ArrayLayout& layout, Open open, int threads);

    RawEntries read(const Partition& rows);

    // The steps of read(), for a file that stores something else in place of pointers. `pointers` are those of the
    // lines from `first_line` on, and the one after them.
    IndexArray read_indices(const std::string& name, Offset first, Offset count, GlobalIndex largest,
                            const std::function<std::string(Offset at, GlobalIndex index)>& complaint);
    RawEntries read_lines(GlobalIndex first_line, IndexArray pointers);

private:
    RawEntries read_dense(const Partition& rows);
    RawEntries read_coordinates(const Context& context);
    IndexArray read_pointers(GlobalIndex first_line, Offset lines);
    IndexArray read_places(const std::string& name, Offset first, Offset count, GlobalIndex size);
    HostArray<double> read_values(Offset first, Offset count);
    void in_blocks(const StoredArray& array, NumberKind kind, Offset first, Offset count, Offset block,
                   const std::function<void(Offset done, Offset count)>& read);
    void expect(Offset entries, int index_arrays);

    const FileObject& object_;
    const ArrayLayout& layout_;
    Open open_;
    int threads_;
    GlobalIndex major_size_, minor_size_;
    ReadProgress progress_;
};

}  // namespace halosolve::io
