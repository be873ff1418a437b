#include "parsers.hpp"

#include <bit>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

#include <fmt/core.h>
#include <hdf5.h>
#include <zlib.h>

#include <halosolve/io/read.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve::test {
namespace {

namespace fs = std::filesystem;

template <class T>
std::vector<T> numbers_in(std::istream& line) {
    return {std::istream_iterator<T>(line), {}};
}

// HDF5's own errors are ignored, and leave the item out.
class Hdf5Script {
public:
    explicit Hdf5Script(const fs::path& file) {
        H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
        file_ = keep(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        with_groups_ = keep(H5Pcreate(H5P_LINK_CREATE));
        H5Pset_create_intermediate_group(with_groups_, 1);
    }
    Hdf5Script(const Hdf5Script&) = delete;
    Hdf5Script& operator=(const Hdf5Script&) = delete;
    ~Hdf5Script() {
        // The file stays open until the last of them is closed.
        for (const hid_t id : ids_) H5Idec_ref(id);
        H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_);
    }

    void add_text(const std::string& path, const std::string& name, std::istream& line) {
        std::string text;
        std::getline(line >> std::ws, text);
        const hid_t type = keep(H5Tcopy(H5T_C_S1));
        H5Tset_size(type, H5T_VARIABLE);
        const char* pointer = text.c_str();
        add_attribute(path, name, type, keep(H5Screate(H5S_SCALAR)), static_cast<const void*>(&pointer));
    }

    void add_counts(const std::string& path, const std::string& name, std::istream& line) {
        const auto counts = numbers_in<std::int64_t>(line);
        const hsize_t size = counts.size();
        add_attribute(path, name, H5T_NATIVE_INT64, keep(H5Screate_simple(1, &size, nullptr)), counts.data());
    }

    void add_dataset(const std::string& path, const std::string& type_name, bool gzip, std::istream& line) {
        const hid_t pair = keep(H5Tcreate(H5T_COMPOUND, 16)), creation = keep(H5Pcreate(H5P_DATASET_CREATE));
        H5Tinsert(pair, "real", 0, H5T_NATIVE_DOUBLE);
        H5Tinsert(pair, "imag", 8, H5T_NATIVE_DOUBLE);
        std::map<std::string, hid_t> types{{"i4", H5T_STD_I32LE}, {"u4", H5T_STD_U32BE},  {"i8", H5T_STD_I64LE},
                                           {"u1", H5T_STD_U8LE},  {"f4", H5T_IEEE_F32LE}, {"f8", H5T_IEEE_F64LE},
                                           {"c16", pair}};
        std::vector<hsize_t> shape;
        double parts = type_name == "c16" ? 2 : 1;
        for (std::uint32_t extent = 0; shape.size() < 4 && line >> extent;) {
            shape.push_back(extent);
            parts *= extent;
            if (line.get() != 'x') break;
        }
        if (!types.contains(type_name) || parts > 1e15) return;
        const int dimensions = static_cast<int>(shape.size());
        if (gzip) {
            H5Pset_chunk(creation, dimensions, std::vector<hsize_t>(4, 2).data());
            H5Pset_deflate(creation, 1);
        }
        const hid_t space = keep(H5Screate_simple(dimensions, shape.data(), nullptr));
        const hid_t dataset =
            keep(H5Dcreate2(file_, path.c_str(), types[type_name], space, with_groups_, creation, H5P_DEFAULT));
        // With too few numbers, it is never written.
        const auto values = numbers_in<double>(line);
        if (static_cast<double>(values.size()) < parts) return;
        H5Dwrite(dataset, type_name == "c16" ? pair : H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    }

private:
    hid_t keep(hid_t id) { return ids_.emplace_back(id); }

    void add_attribute(const std::string& path, const std::string& name, hid_t type, hid_t space, const void* data) {
        hid_t node = keep(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
        if (node < 0) node = keep(H5Gcreate2(file_, path.c_str(), with_groups_, H5P_DEFAULT, H5P_DEFAULT));
        H5Awrite(keep(H5Acreate2(node, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT)), type, data);
    }

    std::vector<hid_t> ids_;
    hid_t file_, with_groups_;
    H5E_auto2_t handler_ = nullptr;
    void* handler_data_ = nullptr;
};

void damage_heap(const fs::path& file, const std::map<std::size_t, int>& flips) {
    std::ostringstream content;
    content << std::ifstream(file, std::ios::binary).rdbuf();
    std::string bytes = content.str();
    constexpr std::size_t least_heap = 4096;
    const std::size_t heap = bytes.find("GCOL\1");
    if (heap == std::string::npos || heap + least_heap > bytes.size()) return;
    for (const auto& [at, bits] : flips) bytes[heap + at % least_heap] ^= static_cast<char>(bits);
    std::ofstream(file, std::ios::binary) << bytes;
}

std::string binsparse_seed(const std::string& format, const std::string& shape, const std::string& type,
                           const std::string& more, const std::string& arrays) {
    return fmt::format(
        R"(text / binsparse {{"binsparse":{{"version":"0.1","format":"{}","shape":{},"data_types":{{"values":"{}"}}{}}}}})"
        "\n{}",
        format, shape, type, more, arrays);
}

// Returns false for bad input.
template <class Read>
bool accepted(Read read) {
    try {
        read();
        return true;
    } catch (const Error& error) {
        if (error.cause() != Cause::input || !error.collective()) throw;
        return false;
    }
}

}  // namespace

fs::path write_plain(const std::string& bytes, const fs::path& directory) {
    fs::path file = directory / "input";
    const bool gzip = bytes.starts_with('z');
    const std::string_view content = std::string_view(bytes).substr(gzip ? 1 : 0);
    gzFile out = gzopen(file.c_str(), gzip ? "wb1" : "wbT");
    gzfwrite(content.data(), 1, content.size(), out);
    gzclose(out);
    return file;
}

fs::path write_hypre(const std::string& bytes, const fs::path& directory) {
    const auto numbered = [&](int k) { return directory / fmt::format("ij.{:05}", k); };
    for (int k = 0; fs::remove(numbered(k)); ++k) continue;
    std::istringstream pieces(bytes);
    int k = 0;
    for (std::string piece; std::getline(pieces, piece, '\f');) std::ofstream(numbered(k++), std::ios::binary) << piece;
    return numbered(0);
}

fs::path write_hdf5(const std::string& script, const fs::path& directory) {
    fs::path file = directory / "input.h5";
    std::map<std::size_t, int> flips;
    {
        Hdf5Script hdf5(file);
        std::istringstream lines(script);
        for (std::string text; std::getline(lines, text);) {
            std::istringstream line(text);
            std::string verb, first, second;
            line >> verb >> first >> second;
            if (verb == "text") hdf5.add_text(first, second, line);
            if (verb == "counts") hdf5.add_counts(first, second, line);
            if (verb == "data" || verb == "gzip") hdf5.add_dataset(first, second, verb == "gzip", line);
            if (verb == "heap")
                flips[std::strtoul(first.c_str(), nullptr, 10)] =
                    static_cast<int>(std::strtoul(second.c_str(), nullptr, 10));
        }
    }
    if (!flips.empty()) damage_heap(file, flips);
    return file;
}

std::string petsc_bytes(const std::string& numbers, int width, int real_width) {
    std::istringstream words(numbers);
    std::string bytes;
    for (std::string word; words >> word;) {
        const bool real = word.find('.') != std::string::npos;
        const std::uint64_t bits = !real             ? std::stoll(word)
                                   : real_width == 8 ? std::bit_cast<std::uint64_t>(std::stod(word))
                                                     : std::bit_cast<std::uint32_t>(std::stof(word));
        for (int k = real ? real_width : width; k-- > 0;) bytes.push_back(static_cast<char>(bits >> (8 * k)));
    }
    return bytes;
}

std::vector<Parser> parsers() {
    const std::string banner = "%%MatrixMarket matrix ";
    const std::string amgx = banner +
                             "coordinate real general\n%%AMGX 2 2 diagonal rhs solution base0\n4 4 2\n0 2 1\n3 1 2\n" +
                             "1 2 3 4\n5 6 7 8\n4\n1\n2\n3\n4\n4\n0\n0\n0\n0\n";
    const std::string petsc = "1211216 3 3 4  2 0 2  2 0 1 2  2. 1. 3. 4.  1211214 3  1. 2. 3.  1211218 2 0 1";
    const std::string compressed = "data /pointers_to_1 i4 3 0 1 3\ngzip /indices_1 u4 3 0 0 2\n";
    const std::string scipy =
        "text /A format csc\ncounts /A shape 3 2\ndata /A/indptr i4 3 0 1 2\ndata /A/indices i4 2 2 0\n"
        "gzip /A/data f8 2 1 2\ngzip /xyz f8 3x2 1 2 3 4 5 6";
    const std::string matlab =
        "counts /S MATLAB_sparse 2\ndata /S/jc i8 3 0 1 1\ndata /S/ir i8 1 1\ndata /S/data c16 1 1 2\n"
        "gzip /D f8 2x3 1 2 3 4 5 6\ntext /D MATLAB_class double\ndata /v f8 1x2x2 1 2 3 4\ncounts /v complex 1";
    return {
        {"matrix-market",
         write_plain,
         {banner + "coordinate real general\n% comment\n3 3 4\n1 1 .5\n\n3 2 1.0D+01\n2 2 -2\n3 3 1e3\n",
          "z" + banner + "coordinate complex hermitian\n2 2 2\n1 1 1 0\n2 1 3 4\n",
          banner + "array integer skew-symmetric\n3 3\n1\n2\n3\n",
          banner + "coordinate pattern general\r\n1 3 1\r\n1 2",
          "%%MatrixMarket vector coordinate real general\n4 2\n1 1\n4 2\n", amgx, "z" + amgx,
          banner + "coordinate complex symmetric\n%%NVAMG 1 1 sorted rhs\n2 2 1\n2 1 1 1\n1 0\n0 1\n"}},
        {"petsc",
         write_plain,
         {petsc_bytes(petsc), petsc_bytes(petsc, 8, 4), petsc_bytes("1211216 2 2 -1  1. 2. 3. 4.  1211214 2  1. 2."),
          petsc_bytes("1211216 1 2 1  1  1  1. 2.  1211214 1  1. 2.", 8)}},
        {"hypre",
         write_hypre,
         {"1 2 1 2\n1 1 4.0\n1 1 5e0\n2 3 -1\n3 3 1\n\f3 2 3 2\n\f3 3 3 3\n3 3 2.0\n",
          "0 1\n0 1.0\n1 2\n2 1\n\f2 2\n2 5\n"}},
        {"hdf5",
         write_hdf5,
         {binsparse_seed("CSR", "[2,3]", "complex[float32]", "",
                         compressed + "data /values f4 6 1 2 3 4 5 6\nheap 9 0"),
          binsparse_seed("DCSC", "[3,3]", "iso[int8]", R"(,"structure":"symmetric_lower")",
                         compressed + "data /indices_0 u1 2 0 2\ndata /values u1 1 7\ndata /fill_value f8 1 0"),
          binsparse_seed("COOC", "[2,2]", "float64", R"(,"number_of_stored_values":1)",
                         "data /indices_0 i8 1 1\ndata /indices_1 i8 1 0\ndata /values f8 1 3"),
          binsparse_seed("DMATC", "[2,2]", "float64", "", "gzip /values f8 4 1 2 3 4\ndata /b c16 2 1 2 3 4"),
          binsparse_seed("CVEC", "[5]", "float64", "", "data /indices_0 i4 1 4\ndata /values f8 1 3"), scipy, matlab}},
    };
}

bool read_everything(const Context& context, const fs::path& file) {
    using Z = Complex<double>;
    const ReadOptions options{.triangle = Triangle::symmetric};
    std::vector<FileObject> objects;
    bool all = accepted([&] { objects = list_objects(context, file, options); });
    accepted([&] { find_system(context, file, {}, options); });
    accepted([&] { find_vector(context, file, {}, VectorRole::guess, options); });
    for (const FileObject& object : objects) {
        if (object.refusal == "is an index set") continue;
        std::optional<MatrixEntries<Z>> entries;
        all &= accepted([&] { entries.emplace(read_entries<Z>(context, object)); });
        // Millions of empty rows are sound, and only take time.
        if (!entries || greater(object.rows, object.columns) > 1000) continue;
        entries->assemble(Format::csr);
        if (object.rows == 1 || object.columns == 1) {
            read_vector<Z>(Partition::equal(context, object.rows * object.columns), object);
        }
        accepted([&] { read_columns<Z>(Partition::equal(context, object.rows / object.block_size), object); });
    }
    return all;
}

}  // namespace halosolve::test
