// Reads binsparse CSR and DVEC: https://graphblas.org/binsparse-specification/
#include <algorithm>
#include <limits>

#include <nlohmann/json.hpp>

#include <halosolve/io/hdf5/array.hpp>
#include <halosolve/io/hdf5/layout.hpp>

namespace halosolve::io::hdf5 {
namespace {

using Json = nlohmann::json;

// What reading needs to know, besides the FileObject.
struct Storage {
    bool iso = false;  // one value stands for all
    Symmetry symmetry = Symmetry::general;
};

Offset count_of(const Json& number, const char* what) {
    if (!number.is_number_unsigned() || number.get<std::uint64_t>() > std::numeric_limits<Offset>::max()) {
        bad_input("has a {} that is not a count", what);
    }
    return number.get<Offset>();
}

Symmetry parse_structure(const std::string& structure) {
    if (structure == "general") return Symmetry::general;
    for (const auto& [stem, symmetry] : {std::pair<std::string, Symmetry>{"symmetric", Symmetry::symmetric},
                                         {"hermitian", Symmetry::hermitian},
                                         {"skew_symmetric", Symmetry::skew}}) {
        if (structure == stem || structure == stem + "_lower" || structure == stem + "_upper") return symmetry;
    }
    bad_input("has the unknown structure '{}'", structure);
}

// The length of a dataset of indices. Without entries it need not exist.
std::optional<Offset> index_count(hid_t group, const char* member) {
    if (!has_member(group, member)) return std::nullopt;
    const Array array = Array::open(group, member);
    if (array.size() > 0 && !array.integer()) bad_input("{}: does not hold integers", member);
    return array.size();
}

void check_csr(hid_t group, const Json& header, FileObject& object) {
    const auto indices = index_count(group, "indices_1"), pointers = index_count(group, "pointers_to_1");
    const bool counted = header.contains("number_of_stored_values");
    object.stored =
        counted ? count_of(header["number_of_stored_values"], "number_of_stored_values") : indices.value_or(0);
    if (object.stored > 0 && !(indices && pointers)) {
        bad_input("lacks the dataset {}", indices ? "pointers_to_1" : "indices_1");
    }
    if (indices && *indices != object.stored) {
        bad_input("has {} stored values by its header, but {} in indices_1", object.stored, *indices);
    }
    if (pointers && *pointers - 1 != object.rows) {
        bad_input("has {} rows by its header, but {} pointers_to_1, which must be one more", object.rows, *pointers);
    }
    if (!has_member(group, "fill_value") || !header.value("fill", true)) return;
    const Array fill = Array::open(group, "fill_value");
    for (const double part : fill.read_reals(0, lesser<Offset>(fill.size(), 2))) {
        if (part != 0) bad_input("has the fill_value {}, and only 0 is supported", part);
    }
}

void check_values(hid_t group, const Storage& storage, Offset entries, FileObject& object) {
    if (entries == 0) return;
    const Array values = Array::open(group, "values");
    object.complex = object.complex || values.pairs();
    const Offset per_value = parts_per_value(object.complex && !values.pairs()), needed = storage.iso ? 1 : entries;
    if (values.size() % per_value != 0 || values.size() / per_value != needed) {
        bad_input("needs {} {} values, but the dataset values has {} numbers", needed,
                  object.complex ? "complex" : "real", values.size());
    }
}

Storage parse_header(hid_t group, const Json& header, FileObject& object) {
    const auto format = header.at("format").get<std::string>();
    const bool vector = format == "DVEC" || format == "CVEC";
    object.kind = vector ? ObjectKind::vector : ObjectKind::matrix;
    const std::string version = header.value("version", "0.1");
    if (version != "0.1" && !version.starts_with("0.1.")) {
        bad_input("is binsparse version {}, and only 0.1 is supported", version);
    }
    if (format != "CSR" && format != "DVEC") bad_input("is binsparse {}, and only CSR and DVEC are supported", format);

    const Json& shape = header.at("shape");
    if (!shape.is_array() || shape.size() != (vector ? 1 : 2)) bad_input("has a shape that does not suit {}", format);
    object.rows = count_of(shape[0], "shape");
    if (!vector) object.columns = count_of(shape[1], "shape");
    const std::string type = header.at("data_types").value("values", "");
    object.complex = type.find("complex[") != std::string::npos;

    const Storage storage{type.starts_with("iso["), parse_structure(header.value("structure", "general"))};
    if (storage.symmetry != Symmetry::general && (vector || object.rows != object.columns)) {
        bad_input("is {} x {}, so it cannot be stored as one triangle", object.rows, object.columns);
    }
    if (vector) {
        object.stored = storage.iso ? 1 : object.rows;
    } else {
        check_csr(group, header, object);
    }
    check_values(group, storage, vector ? object.rows : object.stored, object);
    return storage;
}

std::vector<double> read_values(hid_t group, const FileObject& object, bool iso, Offset first, Offset count) {
    if (count == 0) return {};
    const Array values = Array::open(group, "values");
    const Offset per_value = parts_per_value(object.complex && !values.pairs());
    if (!iso) return values.read_reals(first * per_value, count * per_value);
    const std::vector<double> one = values.read_reals(0, per_value);
    std::vector<double> parts(count * one.size());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = one[i % one.size()];
    return parts;
}

// Neighbouring ranks read the pointer between them, so together they check the whole array.
std::vector<Offset> read_pointers(hid_t group, const FileObject& object, const Partition& rows) {
    if (!has_member(group, "pointers_to_1")) return std::vector<Offset>(rows.local_size() + 1);
    auto pointers = Array::open(group, "pointers_to_1").read_integers(rows.first(), rows.local_size() + 1);
    for (Index i = 0; i <= rows.local_size(); ++i) {
        const GlobalIndex at = rows.first() + i;
        const Offset least = at == object.rows ? object.stored : i > 0 ? pointers[i - 1] : 0;
        const Offset most = at == 0 ? 0 : object.stored;
        if (pointers[i] < least || pointers[i] > most) {
            bad_input("pointers_to_1[{}] is {}, but pointers must rise from 0 to the {} stored values", at, pointers[i],
                      object.stored);
        }
    }
    return pointers;
}

RawEntries read_share(hid_t group, const FileObject& object, bool iso, const Partition& rows) {
    RawEntries entries;
    if (object.kind == ObjectKind::vector) {
        entries.form = RawEntries::Form::dense;
        entries.parts = read_values(group, object, iso, rows.first(), rows.local_size());
        return entries;
    }
    entries.form = RawEntries::Form::csr;
    entries.offsets = read_pointers(group, object, rows);
    const Offset first = entries.offsets.front(), count = entries.offsets.back() - first;
    for (Offset& offset : entries.offsets) offset -= first;
    if (count > 0) entries.columns = Array::open(group, "indices_1").read_integers(first, count);
    for (Offset e = 0; e < count; ++e) {
        if (entries.columns[e] >= 0 && entries.columns[e] < object.columns) continue;
        const auto row_end = std::upper_bound(entries.offsets.begin(), entries.offsets.end(), e);
        bad_input("indices_1[{}], in row {}, is {}, outside 0 to {}", first + e,
                  rows.first() + (row_end - entries.offsets.begin()) - 1, entries.columns[e], object.columns - 1);
    }
    entries.parts = read_values(group, object, iso, first, count);
    return entries;
}

}  // namespace

bool describe_binsparse(hid_t node, FileObject& object, std::vector<std::string>& members) {
    if (H5Iget_type(node) != H5I_GROUP || check(H5Aexists(node, "binsparse")) == 0) return false;
    members = {"pointers_to_1", "indices_0", "indices_1", "values", "fill_value"};
    object.kind = ObjectKind::matrix;  // until the header says otherwise, so that a damaged one is what gets reported
    Storage storage;
    try {
        const Json attribute = Json::parse(read_string_attribute(node, "binsparse").value_or(""));
        storage = parse_header(node, attribute.at("binsparse"), object);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        const std::string_view cause = message.substr(0, message.find("; last read"));  // which may be any bytes
        bad_input("has a bad binsparse attribute: {}", cause.substr(cause.find(' ') + 1));
    }
    object.read = [object, storage](const Partition& rows) {
        RawEntries entries =
            read_node(object, rows, [&](const Id& group) { return read_share(group, object, storage.iso, rows); });
        mirror(entries, storage.symmetry, object.complex, rows);
        return entries;
    };
    return true;
}

}  // namespace halosolve::io::hdf5
