// A dataset with one long axis is a vector.
#include <halosolve/io/hdf5/array.hpp>
#include <halosolve/io/hdf5/layout.hpp>

namespace halosolve::io::hdf5 {

bool describe_plain_dataset(hid_t node, FileObject& object, std::vector<std::string>& /*members*/) {
    if (H5Iget_type(node) != H5I_DATASET) return false;
    const Array array(open_object(node, "."));
    object.kind = ObjectKind::vector;
    object.rows = object.stored = array.size();
    object.complex = array.pairs();
    object.read = [object](const Partition& rows) {
        return read_node(object, rows, [&](Id dataset) {
            RawEntries entries;
            entries.form = RawEntries::Form::dense;
            entries.parts = Array(std::move(dataset)).read_reals(rows.first(), rows.local_size());
            return entries;
        });
    };
    return true;
}

}  // namespace halosolve::io::hdf5
