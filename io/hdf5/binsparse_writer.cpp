// Writes binsparse CSR and DVEC, with 64-bit indices and double-precision values.
#include <nlohmann/json.hpp>

#include <halosolve/io/format.hpp>
#include <halosolve/io/hdf5/array.hpp>
#include <halosolve/io/staged_file.hpp>

namespace halosolve::io {
namespace {

using namespace hdf5;

// An object, with the place of this rank's entries among all.
struct Placed {
    const Outgoing& object;
    Offset first, total;
    std::vector<Offset> pointers;  // global: the start of each row, and on the last rank the end too
};

Placed place(const Outgoing& object, const Communicator& communicator) {
    const Offset count = std::ssize(object.parts) / parts_per_value(object.complex);
    Placed placed{object, communicator.sum_below(count), communicator.sum(count), {}};
    if (!object.columns) return placed;
    communicator.agree([&] {
        for (Index i = 0; i < object.rows.local_size(); ++i)
            placed.pointers.push_back(placed.first + object.offsets[i]);
        if (communicator.rank() == communicator.size() - 1) placed.pointers.push_back(placed.total);
    });
    return placed;
}

std::string attribute_text(const Outgoing& object, Offset entries) {
    using Json = nlohmann::ordered_json;
    Json shape = Json::array({object.rows.size()}), types;
    if (object.columns) {
        shape.push_back(*object.columns);
        types = {{"pointers_to_1", "int64"}, {"indices_1", "int64"}};
    }
    types["values"] = object.complex ? "complex[float64]" : "float64";
    Json attribute = {{"binsparse",
                       {{"version", "0.1.0"},
                        {"format", object.columns ? "CSR" : "DVEC"},
                        {"shape", shape},
                        {"number_of_stored_values", entries},
                        {"data_types", types}}},
                      {"halosolve", {{"format_version", format_version}, {"version", HALOSOLVE_VERSION}}}};
    if (!object.report.empty()) attribute["halosolve"]["report"] = Json::parse(object.report);
    return attribute.dump(-1, ' ', /*ensure_ascii=*/true);
}

// Calls work(its name, its type, its length, where this rank's range starts, that range) for each dataset.
template <class Work>
void for_each_dataset(const Placed& placed, Work work) {
    const Outgoing& object = placed.object;
    if (object.columns) {
        work("pointers_to_1", H5T_NATIVE_INT64, object.rows.size() + 1, object.rows.first(),
             std::as_bytes(std::span(placed.pointers)));
        work("indices_1", H5T_NATIVE_INT64, placed.total, placed.first, std::as_bytes(object.indices));
    }
    const int width = parts_per_value(object.complex);
    work("values", H5T_NATIVE_DOUBLE, placed.total * width, placed.first * width, std::as_bytes(object.parts));
}

void lay_out(hid_t file, const std::vector<Placed>& objects) {
    const Id creation = creation_list(H5P_GROUP_CREATE);
    for (const Placed& placed : objects) {
        const std::string& name = placed.object.name;
        const Id group = name.empty() ? H5Gopen2(file, "/", H5P_DEFAULT)
                                      : H5Gcreate2(file, name.c_str(), H5P_DEFAULT, creation, H5P_DEFAULT);
        write_string_attribute(group, "binsparse", attribute_text(placed.object, placed.total));
        for_each_dataset(placed, [&](const char* member, hid_t type, Offset size, Offset /*first*/, auto /*range*/) {
            Array::create(group, member, type, size);
        });
    }
}

void write_ranges(hid_t file, const std::vector<Placed>& objects) {
    for (const Placed& placed : objects) {
        for_each_dataset(placed, [&](const char* member, hid_t type, Offset /*size*/, Offset first, auto range) {
            Array::open_created(file, placed.object.name + "/" + member).write(type, first, range);
        });
    }
}

}  // namespace

void write_binsparse(const StagedFile& file, std::span<const Outgoing> objects) {
    const Communicator& communicator = file.context().communicator();
    std::vector<Placed> placed;
    Offset words = 0;
    for (const Outgoing& object : objects) {
        placed.push_back(place(object, communicator));
        words += std::ssize(placed.back().pointers) + std::ssize(object.indices) + std::ssize(object.parts);
    }
    // HDF5 recovers badly from a full disk, so it is not started on one.
    constexpr Offset metadata_bytes = Offset{1} << 16;
    file.require_room(8 * communicator.sum(words) + metadata_bytes);
    try {
        // With the metadata on the disk, the file can still be closed should the disk fill.
        communicator.agree([&] {
            if (communicator.rank() == 0) with_new_file(file.path(), [&](hid_t id) { lay_out(id, placed); });
        });
        with_file(communicator, file.path(), Access::write, [&](hid_t id) { write_ranges(id, placed); });
    } catch (const Error& error) {
        throw Error(Cause::system, error.what(), error.collective());
    }
}

}  // namespace halosolve::io
