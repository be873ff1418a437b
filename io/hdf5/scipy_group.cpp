// A group with the arrays of SciPy's CSR or CSC matrices, as anndata, h5sparse and people's own scripts write them.
#include <halosolve/io/hdf5/layout.hpp>
#include <halosolve/io/text/fields.hpp>

namespace halosolve::io::hdf5 {
namespace {

Orientation recorded_orientation(hid_t group) {
    for (const char* name : {"encoding-type", "h5sparse_format", "format"}) {
        const auto text = read_string_attribute(group, name);
        if (!text) continue;
        if (text->starts_with("csr")) return Orientation::csr;
        if (text->starts_with("csc")) return Orientation::csc;
        bad_input("has the {} {}, and only csr and csc are supported", name, quoted_word(*text));
    }
    return Orientation::recorded;
}

std::optional<std::vector<GlobalIndex>> recorded_shape(hid_t group, const ReadOptions& options) {
    for (const char* name : {"shape", "h5sparse_shape"}) {
        if (has_attribute(group, name)) return read_counts_attribute(group, name, 2);
    }
    const auto length = index_count(group, "shape", options);
    if (!length) return std::nullopt;
    std::vector<GlobalIndex> shape(2);
    if (length == 2) Array::open(group, "shape", options).read(0, std::span(shape));
    if (length != 2 || shape[0] < 0 || shape[1] < 0) bad_input("has a dataset shape that is not 2 counts");
    return shape;
}

}  // namespace

bool describe_scipy_group(hid_t node, FileObject& object, std::vector<std::string>& members) {
    if (H5Iget_type(node) != H5I_GROUP || !has_member(node, "indptr")) return false;
    members = {"indptr", "indices", "data", "shape"};
    object.kind = ObjectKind::matrix;
    object.format = "SciPy";
    const Offset lines = index_count(node, "indptr", object.options).value_or(0) - 1;
    if (lines < 0) bad_input("has an empty indptr");
    const std::vector<GlobalIndex> shape = recorded_shape(node, object.options).value_or(std::vector{lines, lines});
    object.rows = shape[0];
    object.columns = shape[1];

    Orientation orientation = recorded_orientation(node);
    if (orientation == Orientation::recorded && object.rows != object.columns) {
        orientation = lines == object.columns ? Orientation::csc : Orientation::csr;
    }
    if (orientation == Orientation::recorded) orientation = object.options.orientation;
    if (orientation == Orientation::recorded) {
        bad_input("does not record whether it is CSR or CSC; say which with --orientation, or in an attribute format");
    }
    const bool csc = orientation == Orientation::csc;
    object.format += csc ? " CSC" : " CSR";
    adopt_arrays(node, {.pointers = "indptr", .minor = "indices", .values = "data", .by_columns = csc}, std::nullopt,
                 object);
    return true;
}

}  // namespace halosolve::io::hdf5
