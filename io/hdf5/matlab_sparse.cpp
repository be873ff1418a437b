// A sparse variable of a MATLAB v7.3 file: compressed columns. PETSc reads and writes them too.
#include <halosolve/io/hdf5/layout.hpp>

namespace halosolve::io::hdf5 {

bool describe_matlab_sparse(hid_t node, FileObject& object, std::vector<std::string>& members) {
    if (H5Iget_type(node) != H5I_GROUP || !has_attribute(node, "MATLAB_sparse")) return false;
    members = {"jc", "ir", "data"};
    object.kind = ObjectKind::matrix;
    object.format = "MATLAB sparse";
    object.rows = read_counts_attribute(node, "MATLAB_sparse", 1)[0];
    object.columns = index_count(node, "jc", object.options).value_or(0) - 1;
    if (object.columns < 0) bad_input("lacks the dataset jc");
    adopt_arrays(node, {.pointers = "jc", .minor = "ir", .values = "data", .by_columns = true}, std::nullopt, object);
    return true;
}

}  // namespace halosolve::io::hdf5
