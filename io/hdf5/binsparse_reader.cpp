// Reads binsparse: https://graphblas.org/binsparse-specification/
#include <algorithm>
#include <limits>

#include <nlohmann/json.hpp>

#include <halosolve/io/hdf5/layout.hpp>

namespace halosolve::io::hdf5 {
namespace {

using Json = nlohmann::json;

struct FormatRow {
    std::string_view name;
    bool vector, by_columns, pointers, major, minor;
};

// clang-format off
constexpr FormatRow formats[] = {
    // name   vector by_columns pointers major  minor
    {"CSR",   false, false,     true,    false, true},
    {"CSC",   false, true,      true,    false, true},
    {"DCSR",  false, false,     true,    true,  true},
    {"DCSC",  false, true,      true,    true,  true},
    {"COO",   false, false,     false,   true,  true},
    {"COOR",  false, false,     false,   true,  true},
    {"COOC",  false, true,      false,   true,  true},
    {"DMAT",  false, false,     false,   false, false},
    {"DMATR", false, false,     false,   false, false},
    {"DMATC", false, true,      false,   false, false},
    {"DVEC",  true,  false,     false,   false, false},
    {"CVEC",  true,  false,     false,   true,  false},
};
// clang-format on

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

void require_zero_fill(hid_t group, const Json& header, const ReadOptions& options) {
    if (!has_member(group, "fill_value") || !header.value("fill", true)) return;
    const Array fill = Array::open(group, "fill_value", options);
    std::vector<double> parts(lesser<Offset>(fill.parts(), 2));
    fill.read(0, std::span(parts));
    for (const double part : parts) {
        if (part != 0) bad_input("has the fill_value {}, and only 0 is supported", part);
    }
}

void parse_header(hid_t group, const Json& header, FileObject& object) {
    const std::string version = header.value("version", "0.1");
    if (version != "0.1" && !version.starts_with("0.1.")) {
        bad_input("is binsparse version {}, and only 0.1 is supported", version);
    }
    const auto name = header.at("format").get<std::string>();
    const FormatRow* format = std::ranges::find(formats, name, &FormatRow::name);
    if (format == std::end(formats)) bad_input("has the format '{}', which is not one that binsparse predefines", name);
    object.format = "binsparse " + name;
    object.kind = format->vector ? ObjectKind::vector : ObjectKind::matrix;

    const Json& shape = header.at("shape");
    if (!shape.is_array() || shape.size() != (format->vector ? 1 : 2))
        bad_input("has a shape that does not suit {}", name);
    object.rows = count_of(shape[0], "shape");
    if (!format->vector) object.columns = count_of(shape[1], "shape");
    const std::string type = header.at("data_types").value("values", "");
    object.complex = type.find("complex[") != std::string::npos;

    const ArrayLayout layout{.pointers = format->pointers ? "pointers_to_1" : "",
                             .major = format->major ? "indices_0" : "",
                             .minor = format->minor ? "indices_1" : "",
                             .values = "values",
                             .by_columns = format->by_columns,
                             .iso = type.starts_with("iso["),
                             .symmetry = parse_structure(header.value("structure", "general"))};
    if (layout.symmetry != Symmetry::general && (format->vector || object.rows != object.columns)) {
        bad_input("is {} x {}, so it cannot be stored as one triangle", object.rows, object.columns);
    }
    if (!layout.dense()) require_zero_fill(group, header, object.options);
    std::optional<Offset> entries;
    if (const char* key = "number_of_stored_values"; header.contains(key)) entries = count_of(header[key], key);
    adopt_arrays(group, layout, entries, object);
}

}  // namespace

bool describe_binsparse(hid_t node, FileObject& object, std::vector<std::string>& members) {
    if (H5Iget_type(node) != H5I_GROUP || !has_attribute(node, "binsparse")) return false;
    members = {"pointers_to_1", "indices_0", "indices_1", "values", "fill_value"};
    object.kind = ObjectKind::matrix;  // until the header says otherwise, so that a damaged one is what gets reported
    object.format = "binsparse";
    try {
        const Json attribute = Json::parse(read_string_attribute(node, "binsparse").value_or(""));
        parse_header(node, attribute.at("binsparse"), object);
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        const std::string_view cause = message.substr(0, message.find("; last read"));  // which may be any bytes
        bad_input("has a bad binsparse attribute: {}", cause.substr(cause.find(' ') + 1));
    }
    return true;
}

}  // namespace halosolve::io::hdf5
