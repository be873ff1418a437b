// A dataset of numbers is a vector or a dense matrix.
#include <halosolve/io/hdf5/layout.hpp>

namespace halosolve::io::hdf5 {

bool describe_plain_dataset(hid_t node, FileObject& object, std::vector<std::string>& /*members*/) {
    if (H5Iget_type(node) != H5I_DATASET) return false;
    const auto matlab_class = read_string_attribute(node, "MATLAB_class");
    // An empty array holds its dimensions, and text holds integers.
    if (has_attribute(node, "MATLAB_empty") || matlab_class == "char") return false;
    object.format = matlab_class ? "MATLAB dense" : "HDF5 dataset";

    const Array array = Array::open(node, ".", object.options);
    std::vector<GlobalIndex> shape = array.shape();
    // PETSc gives the two parts of a complex number a dimension of their own.
    object.complex = has_attribute(node, "complex") && !array.pairs() && shape.size() > 1 && shape.back() == 2;
    if (object.complex) shape.pop_back();
    if (shape.size() > 2) bad_input("is a dense array of {} dimensions", shape.size());
    if (shape.size() < 2) shape = {shape.empty() ? array.size() : shape[0], 1};
    if (matlab_class) std::swap(shape[0], shape[1]);

    // PETSc writes a vector as a row for each block, and nothing tells that from a tall matrix.
    constexpr GlobalIndex largest_block = 16;
    const bool line = shape[0] == 1 || shape[1] == 1;
    const bool blocks = !matlab_class && shape[0] != shape[1] && shape[1] > 0 && shape[1] <= largest_block;
    object.kind = line || blocks ? ObjectKind::vector : ObjectKind::matrix;
    object.rows = shape[0];
    object.columns = shape[1];
    if (object.kind == ObjectKind::vector) {
        object.rows *= std::exchange(object.columns, 1);
        if (!line) object.block_size = static_cast<int>(shape[1]);
    }
    adopt_arrays(node, {.values = ".", .by_columns = matlab_class && !line}, std::nullopt, object);
    return true;
}

}  // namespace halosolve::io::hdf5
