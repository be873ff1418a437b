// Writes binsparse CSR and DVEC, with 64-bit indices and double-precision values.
#include <nlohmann/json.hpp>

#include <halosolve/io/format.hpp>
#include <halosolve/io/hdf5/array.hpp>
#include <halosolve/io/staged_file.hpp>

namespace halosolve::io {
namespace {

using namespace hdf5;

constexpr int format_version = 1;  // of what halosolve adds to binsparse: the names b and x, and the report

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

// Every rank makes the same collective calls first, and only then writes its own ranges, which can fail on one alone.
void write_objects(hid_t file, const std::vector<Placed>& objects) {
    std::vector<std::function<void()>> writes;
    const Id creation = creation_list(H5P_GROUP_CREATE);
    for (const Placed& placed : objects) {
        const Outgoing& object = placed.object;
        const Id group = object.name.empty()
                             ? H5Gopen2(file, "/", H5P_DEFAULT)
                             : H5Gcreate2(file, object.name.c_str(), H5P_DEFAULT, creation, H5P_DEFAULT);
        write_string_attribute(group, "binsparse", attribute_text(object, placed.total));
        const auto add = [&](const char* name, hid_t type, Offset size, Offset first, auto values) {
            const auto array = std::make_shared<Array>(Array::create(group, name, type, size));
            writes.emplace_back([=] { array->write(first, values); });
        };
        if (object.columns) {
            add("pointers_to_1", H5T_STD_I64LE, object.rows.size() + 1, object.rows.first(),
                std::span(placed.pointers));
            add("indices_1", H5T_STD_I64LE, placed.total, placed.first, object.indices);
        }
        const int width = parts_per_value(object.complex);
        add("values", H5T_IEEE_F64LE, placed.total * width, placed.first * width, object.parts);
    }
    // With the metadata on the disk, the file can still be closed should the disk fill.
    check(H5Fflush(file, H5F_SCOPE_LOCAL));
    for (const auto& write : writes) write();
}

}  // namespace

void check_hdf5_output(const StagedFile& file) {
    if (file.context().ranks() > 1 && !suits_mpi_io(file.path())) {
        bad_input_everywhere("the directory's path is too long for MPI-IO; give a shorter, relative one");
    }
}

void write_binsparse(const StagedFile& file, std::span<const Outgoing> objects) {
    check_hdf5_output(file);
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
        with_file(communicator, file.path(), Access::create, [&](hid_t id) { write_objects(id, placed); });
    } catch (const Error& error) {
        throw Error(Cause::system, error.what(), error.collective());
    }
}

}  // namespace halosolve::io
