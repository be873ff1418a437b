// Reads PETSc's binary files: big-endian objects, back to back. https://petsc.org/release/manualpages/Mat/MatLoad/
#include <bit>
#include <cstring>

#include <fmt/core.h>

#include <halosolve/io/raw_file.hpp>
#include <halosolve/io/stored_arrays.hpp>

namespace halosolve::io {
namespace {

constexpr GlobalIndex matrix_class = 1211216, vector_class = 1211214, index_set_class = 1211218;
constexpr GlobalIndex first_class = 1211213, last_class = 1211225;
constexpr Offset dense_mark = -1;  // in place of a matrix's number of entries
constexpr std::size_t most_objects = 10000;

template <class Number>
Number from_big_endian(const char* bytes) {
    static_assert(std::endian::native == std::endian::little);
    std::conditional_t<sizeof(Number) == 4, std::uint32_t, std::uint64_t> bits = 0;
    std::memcpy(&bits, bytes, sizeof bits);
    if constexpr (sizeof(Number) == 4)
        return std::bit_cast<Number>(__builtin_bswap32(bits));
    else
        return std::bit_cast<Number>(__builtin_bswap64(bits));
}

// Numbers of 4 or 8 bytes, from `start` on.
class BigEndianArray final : public StoredArray {
public:
    BigEndianArray(RawFile& file, Offset start, int width) : file_(file), start_(start), width_(width) {}

    void read(Offset first, std::span<double> out) const override { convert<float>(first, out); }
    void read(Offset first, std::span<GlobalIndex> out) const override { convert<Index>(first, out); }
    bool narrow() const override { return width_ == 4; }
    void read_narrow(Offset first, std::span<Index> out) const override { convert<Index>(first, out); }

private:
    template <class Narrow, class Out>
    void convert(Offset first, std::span<Out> out) const {
        bytes_.resize(out.size() * width_);
        file_.read(start_ + first * width_, std::ssize(bytes_), bytes_.data());
        const char* bytes = bytes_.data();
        if (width_ == 4) {
            for (std::size_t i = 0; i < out.size(); ++i) out[i] = from_big_endian<Narrow>(bytes + 4 * i);
        } else {
            for (std::size_t i = 0; i < out.size(); ++i) out[i] = from_big_endian<Out>(bytes + 8 * i);
        }
    }

    RawFile& file_;
    Offset start_;
    int width_;
    mutable HostArray<char> bytes_;
};

std::optional<GlobalIndex> integer_at(RawFile& file, Offset at, int width) {
    if (at > file.size() - width) return std::nullopt;
    GlobalIndex value = 0;
    BigEndianArray(file, at, width).read(0, std::span(&value, 1));
    return value;
}

// 4 or 8; 0 if the file does not start with a matrix or vector.
int integer_width(RawFile& file) {
    for (const int width : {4, 8}) {
        const auto first = integer_at(file, 0, width);
        if (first == matrix_class || first == vector_class) return width;
    }
    return 0;
}

// Where an object's arrays start.
struct Places {
    Offset lengths = 0, columns = 0, values = 0;
    int integer_width = 4, real_width = 8;
};

RawEntries read_object(const FileObject& object, const Places& places, const Partition& rows) {
    const Communicator& communicator = rows.context().communicator();
    const ArrayLayout layout{.minor = object.dense ? "" : "columns", .values = "values"};
    RawFile file = communicator.agree([&] { return RawFile(object.file); });
    ArrayReader reader(
        object, layout,
        [&](const std::string& name) {
            if (name == layout.values) return std::make_unique<BigEndianArray>(file, places.values, places.real_width);
            return std::make_unique<BigEndianArray>(file, name == layout.minor ? places.columns : places.lengths,
                                                    places.integer_width);
        },
        rows.context().host().device().units);
    if (object.dense) return communicator.agree([&] { return reader.read(rows); });

    const auto complaint = [&](Offset row, GlobalIndex length) {
        return fmt::format("row {} has the length {}, where the matrix has {} entries", row, length, object.stored);
    };
    const IndexArray lengths = communicator.agree(
        [&] { return reader.read_indices("lengths", rows.first(), rows.local_size(), object.stored, complaint); });
    Offset count = 0;  // capped, so that it cannot wrap
    for (Offset i = 0; i < lengths.size(); ++i) count = lesser(count + lengths[i], object.stored + 1);
    const Offset first = communicator.sum_below(count), total = communicator.sum(count);
    if (total != object.stored) {
        bad_input_everywhere("has {} entries by its header, but the lengths of its rows add up to {}", object.stored,
                             total < object.stored ? std::to_string(total) : "more");
    }
    return communicator.agree([&] {
        IndexArray pointers;
        pointers.reserve(lengths.size() + 1);
        pointers.push_back(first);
        for (Offset i = 0; i < lengths.size(); ++i) pointers.push_back(pointers[i] + lengths[i]);
        return reader.read_lines(rows.first(), std::move(pointers));
    });
}

// Walks through the objects, without reading their arrays.
class Walk {
public:
    Walk(const std::filesystem::path& file, const ReadOptions& options)
        : file_(file), width_(integer_width(file_)), floats_(options.complex_float) {}

    bool done() const { return at_ == file_.size(); }
    Offset position() const { return at_; }

    void describe_next(FileObject& object) {
        const GlobalIndex kind = integer("class");
        if (kind == index_set_class) {
            skip(size("length"), "indices");
            object.refusal = "is an index set";
            return;
        }
        if (kind != matrix_class && kind != vector_class)
            bad_input("has the class {}, not a matrix's or vector's", kind);
        object.kind = kind == matrix_class ? ObjectKind::matrix : ObjectKind::vector;
        object.rows = size("number of rows");
        object.stored = dense_mark;
        if (kind == matrix_class) {
            object.columns = size("number of columns");
            object.stored = size("number of entries", dense_mark);
        }
        Places places{.integer_width = width_};
        object.dense = object.stored == dense_mark;
        if (object.dense) {
            object.stored = dense_entries(object.rows, object.columns);
        } else {
            places.lengths = skip(object.rows, "row lengths");
            places.columns = skip(object.stored, "column indices");
        }
        places.values = at_;
        const int value_bytes = skip_values(object.stored);
        object.complex = value_bytes == (floats_ ? 8 : 16) && object.stored > 0;
        places.real_width = value_bytes / parts_per_value(object.complex);
        object.read = [object, places](const Partition& rows) { return read_object(object, places, rows); };
    }

private:
    GlobalIndex integer(const char* what) {
        const auto value = integer_at(file_, at_, width_);
        if (!value) bad_input("is cut short before its {}", what);
        at_ += width_;
        return *value;
    }

    GlobalIndex size(const char* what, GlobalIndex least = 0) {
        const GlobalIndex value = integer(what);
        if (value < least) bad_input("has {} as its {}", value, what);
        return value;
    }

    bool holds(Offset count, int bytes) const { return count <= (file_.size() - at_) / bytes; }

    // Returns where the integers start.
    Offset skip(Offset count, const char* what) {
        if (!holds(count, width_)) bad_input("claims {} {}, but the file ends at byte {}", count, what, file_.size());
        return std::exchange(at_, at_ + count * width_);
    }

    // The size of a value is not recorded. It is the least after which the file ends or an object starts; a longer one
    // could also span that object.
    int skip_values(Offset count) {
        for (const int bytes : {4, 8, 16}) {
            if (!holds(count, bytes) || (bytes == 4 && doubles_) || (bytes == 16 && floats_)) continue;
            const Offset end = at_ + count * bytes;
            const GlobalIndex next = end == file_.size() ? first_class : integer_at(file_, end, width_).value_or(0);
            if (next < first_class || next > last_class) continue;
            doubles_ |= bytes > 4 && !floats_;
            at_ = end;
            return bytes;
        }
        bad_input(
            "claims {} values from byte {}, which end neither at the file's end, byte {}, nor at another object; the "
            "file is cut short or damaged",
            count, at_, file_.size());
    }

    RawFile file_;
    int width_;
    bool floats_, doubles_ = false;  // one build of PETSc has one precision
    Offset at_ = 0;
};

}  // namespace

bool is_petsc(const std::filesystem::path& file) {
    RawFile raw(file);
    return integer_width(raw) > 0;
}

std::vector<FileObject> list_petsc(const FileObject& blank) {
    std::vector<FileObject> objects;
    for (Walk walk(blank.file, blank.options); !walk.done();) {
        FileObject& object = objects.emplace_back(blank);
        object.name = fmt::format("#{}", objects.size() - 1);
        object.format = "PETSc binary";
        const Offset start = walk.position();
        try {
            if (objects.size() > most_objects) bad_input("is past the {} objects that are looked at", most_objects);
            walk.describe_next(object);
        } catch (const Error& error) {
            // The objects before it can still be used.
            object.refusal = fmt::format("starts at byte {} and {}", start, error.what());
            break;
        }
    }
    const auto is_vector = [&](std::size_t k) { return k < objects.size() && objects[k].kind == ObjectKind::vector; };
    for (std::size_t k = 0; k < objects.size(); ++k) {
        if (objects[k].kind != ObjectKind::matrix || !is_vector(k + 1)) continue;
        objects[k].rhs = objects[k + 1].name;
        if (!is_vector(k + 2)) continue;
        // Programs append vectors of their own, which are no guess. A damaged one may have been, and is reported.
        const FileObject& second = objects[k + 2];
        if (second.rows == objects[k].columns || !second.refusal.empty()) objects[k].guess = second.name;
    }
    return objects;
}

}  // namespace halosolve::io
