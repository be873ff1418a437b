#include <fmt/core.h>
#include <hdf5.h>

#include <halosolve/io/read.hpp>

#include "support/files.hpp"
#include "support/matrices.hpp"

namespace halosolve::test {
namespace {

using Z = Complex<double>;
using testing::ElementsAre;

// [1 0 2; 0 0 0; 0 3 4], with one row unsorted. Tests change a part of it.
struct Csr {
    std::string shape = "[3, 3]", type = "float64", more;
    std::vector<double> pointers{0, 2, 2, 4}, indices{2, 0, 1, 2}, values{2, 1, 3, 4};
    hid_t index_type = H5T_STD_I64LE, value_type = H5T_IEEE_F64LE;
};

// Without values, a dataset of `claimed` elements that is never written.
void add_dataset(hid_t parent, const char* name, const std::vector<double>& values, hid_t type = H5T_IEEE_F64LE,
                 hid_t creation = H5P_DEFAULT, hsize_t claimed = 0) {
    const hsize_t size = values.size() + claimed;
    if (size == 0) return;
    const hid_t space = H5Screate_simple(1, &size, nullptr);
    const hid_t dataset = H5Dcreate2(parent, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (!values.empty()) H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    H5Dclose(dataset);
    H5Sclose(space);
}

// The attribute is of variable length, unlike the one that halosolve writes.
void add_matrix(hid_t file, const std::string& name, const Csr& csr) {
    const hid_t group = name == "/" ? H5Gopen2(file, "/", H5P_DEFAULT)
                                    : H5Gcreate2(file, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const std::string json = fmt::format(
        R"({{"binsparse": {{"version": "0.1", "format": "CSR", "shape": {}, "data_types": {{"values": "{}"}}{}}}}})",
        csr.shape, csr.type, csr.more);
    const hid_t type = H5Tcopy(H5T_C_S1), space = H5Screate(H5S_SCALAR);
    H5Tset_size(type, H5T_VARIABLE);
    const hid_t attribute = H5Acreate2(group, "binsparse", type, space, H5P_DEFAULT, H5P_DEFAULT);
    const char* text = json.c_str();
    H5Awrite(attribute, type, static_cast<const void*>(&text));
    add_dataset(group, "pointers_to_1", csr.pointers, csr.index_type);
    add_dataset(group, "indices_1", csr.indices, csr.index_type);
    add_dataset(group, "values", csr.values, csr.value_type);
    for (const hid_t id : {attribute, type, space, group}) H5Idec_ref(id);
}

// GCC warns of the members that a designated initializer leaves at their defaults.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

class Binsparse : public FileTest {
protected:
    std::filesystem::path make(const std::function<void(hid_t)>& fill, const char* name = "input.h5") const {
        on_rank_0([&] {
            const hid_t file = H5Fcreate((directory / name).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
            fill(file);
            H5Fclose(file);
        });
        return directory / name;
    }
    std::filesystem::path make(const Csr& csr) const {
        return make([&](hid_t file) { add_matrix(file, "/", csr); });
    }

    template <class T = double>
    std::vector<T> read(const Csr& csr) const {
        return dense(read_matrix<T>(context(), make(csr)));
    }
    static void expect_refused(const std::filesystem::path& file, const std::string& words) {
        EXPECT_THAT([&] { read_matrix<double>(context(), file); }, refuses(file, words));
        EXPECT_EQ(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_GROUP | H5F_OBJ_DATASET), 0);
    }
};

TEST_F(Binsparse, ReadsAnyWidthAndByteOrder) {
    for (const auto& [index_type, value_type] :
         {std::pair{H5T_STD_U8LE, H5T_IEEE_F32LE}, {H5T_STD_I32BE, H5T_STD_I16LE}, {H5T_STD_U64LE, H5T_IEEE_F64BE}}) {
        EXPECT_THAT(read({.index_type = index_type, .value_type = value_type}), ElementsAre(1, 0, 2, 0, 0, 0, 0, 3, 4));
    }
}

TEST_F(Binsparse, ReadsIsoComplexAndEmptyMatrices) {
    EXPECT_THAT(read({.type = "iso[float64]", .values = {7}}), ElementsAre(7, 0, 7, 0, 0, 0, 0, 7, 7));
    EXPECT_THAT(read<Z>({"[1, 2]", "complex[float64]", "", {0, 2}, {0, 1}, {1, 2, 3, 4}}),
                ElementsAre(Z(1, 2), Z(3, 4)));
    EXPECT_THAT(read<Z>({"[1, 2]", "iso[complex[float64]]", "", {0, 2}, {0, 1}, {1, 2}}),
                ElementsAre(Z(1, 2), Z(1, 2)));
    EXPECT_THAT(read({"[2, 1]", "float64", R"(, "number_of_stored_values": 0)", {}, {}, {}}), ElementsAre(0, 0));
}

TEST_F(Binsparse, MirrorsAStructure) {
    const auto lower = [&](const std::string& name) {
        return read<Z>({"[2, 2]", "complex[float64]", R"(, "structure": ")" + name + '"', {0, 0, 1}, {0}, {3, 4}});
    };
    EXPECT_THAT(lower("symmetric_lower"), ElementsAre(Z(0), Z(3, 4), Z(3, 4), Z(0)));
    EXPECT_THAT(lower("hermitian_lower"), ElementsAre(Z(0), Z(3, -4), Z(3, 4), Z(0)));
    EXPECT_THAT(lower("skew_symmetric_lower"), ElementsAre(Z(0), Z(-3, -4), Z(3, 4), Z(0)));
    EXPECT_THAT(read({"[2, 2]", "float64", R"(, "structure": "symmetric_upper")", {0, 2, 2}, {0, 1}, {1, 2}}),
                ElementsAre(1, 2, 2, 0));
}

TEST_F(Binsparse, ChoosesTheObjectAndFindsItsVectors) {
    const auto two_matrices = [&](const char* second) {
        return make([&](hid_t file) {
            add_matrix(file, "M", {});
            add_matrix(file, second, {});
            add_dataset(file, "b", {1, 2, 3}, H5T_STD_I32LE);
            add_dataset(file, "M/b", {4, 5, 6});
            add_dataset(file, "x0", {7, 8, 9});
        });
    };
    const std::filesystem::path file = two_matrices("A");
    const StoredSystem system = find_system(context(), file);
    EXPECT_EQ(system.A.name, "/A");
    EXPECT_EQ(system.b.value().name, "/b");
    EXPECT_EQ(system.x0.value().name, "/x0");
    EXPECT_EQ(find_system(context(), file, "M/").b.value().name, "/M/b");
    EXPECT_EQ(list_objects(context(), file).size(), 5);

    const Partition rows = Partition::equal(context(), 3);
    EXPECT_THAT(collect(read_vector<double>(rows, file)), ElementsAre(1, 2, 3));
    EXPECT_THAT(collect(read_vector<Z>(rows, file, "/x0")), ElementsAre(Z(7), Z(8), Z(9)));
    EXPECT_THAT([&] { read_vector<double>(rows, file, "A"); }, refuses(file, "/A: is a 3 x 3 matrix, not a vector"));
    EXPECT_THAT([&] { find_system(context(), file, "K"); }, refuses(file, "has no object /K; it holds /A (3 x 3)"));
    expect_refused(two_matrices("K"), "more than one matrix, so name the object: /K (3 x 3), /M (3 x 3)");
}

TEST_F(Binsparse, DoesNotTakeASystemsRightHandSideForItsGuess) {
    const std::filesystem::path file = make([](hid_t id) {
        add_matrix(id, "/", {});
        add_dataset(id, "b", {1, 2, 3});
    });
    EXPECT_EQ(find_vector(context(), file, {}, VectorRole::rhs).name, "/b");
    EXPECT_THAT([&] { find_vector(context(), file, {}, VectorRole::guess); }, refuses(file, "has no vector"));
}

TEST_F(Binsparse, RefusesInconsistentArraysWhicheverRankMeetsThem) {
    expect_refused(make(Csr{.pointers = {1, 2, 2, 4}}), "pointers_to_1[0] is 1");
    expect_refused(make(Csr{.pointers = {0, 3, 2, 4}}), "pointers_to_1[2] is 2");
    expect_refused(make(Csr{.pointers = {0, 2, 1e12, 4}}), "pointers_to_1[2] is 1000000000000");
    expect_refused(make(Csr{.pointers = {0, 2, 2, 3}}), "pointers_to_1[3] is 3");
    expect_refused(make(Csr{.indices = {2, 0, 1, 3}}), "indices_1[3], in row 2, is 3, outside 0 to 2");
    expect_refused(make(Csr{.indices = {-1, 0, 1, 2}}), "indices_1[0], in row 0, is -1");
    expect_refused(make(Csr{.values = {1, 2, 3}}), "needs 4 real values");
    expect_refused(make(Csr{.values = {}}), "lacks the dataset values");
    expect_refused(make(Csr{.pointers = {}}), "lacks the dataset pointers_to_1");
    expect_refused(make(Csr{.index_type = H5T_IEEE_F64LE}), "does not hold integers");
}

TEST_F(Binsparse, RefusesABadHeader) {
    expect_refused(make(Csr{.shape = "[3, 3"}), "bad binsparse attribute");
    expect_refused(make(Csr{.shape = "[3]"}), "shape that does not suit CSR");
    expect_refused(make(Csr{.shape = "[3, -3]"}), "shape that is not a count");
    expect_refused(make(Csr{.shape = "[1000000000000, 3]"}), "1000000000000 rows by its header, but 4 pointers");
    expect_refused(make(Csr{.shape = "[3, 1000000000000]"}), "with only 4 entries");
    expect_refused(make(Csr{.more = R"(, "number_of_stored_values": 1000000000000)"}), "but 4 in indices_1");
    expect_refused(make(Csr{.more = R"(, "structure": "banded")"}), "unknown structure 'banded'");
    expect_refused(make([](hid_t file) {
                       add_matrix(file, "/", {});
                       add_dataset(file, "fill_value", {5});
                   }),
                   "fill_value 5");
}

TEST_F(Binsparse, RefusesADatasetThatWasNeverWritten) {
    for (const bool compressed : {false, true}) {
        expect_refused(make([&](hid_t file) {
                           const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
                           const hsize_t chunk = 1024;
                           H5Pset_chunk(creation, 1, &chunk);
                           if (compressed) H5Pset_deflate(creation, 1);
                           add_matrix(file, "/", {.indices = {}});
                           add_dataset(file, "indices_1", {}, H5T_STD_I64LE, creation, 1000000000000);
                           H5Pclose(creation);
                       }),
                       "indices_1: claims 1000000000000 values");
    }
}

TEST_F(Binsparse, DoesNotFollowIntoOtherFiles) {
    const std::filesystem::path other = make([](hid_t file) { add_matrix(file, "/", {}); }, "other.h5");
    const auto with_values = [&](const std::function<void(hid_t file, hid_t creation)>& add) {
        return make([&](hid_t file) {
            const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
            add_matrix(file, "/", {.values = {}});
            add(file, creation);
            H5Pclose(creation);
        });
    };
    const auto link = [&](hid_t file, hid_t /*creation*/) {
        H5Lcreate_external(other.c_str(), "/", file, "outside", H5P_DEFAULT, H5P_DEFAULT);
        H5Lcreate_soft("/outside/values", file, "values", H5P_DEFAULT, H5P_DEFAULT);
    };
    const auto raw_file = [&](hid_t file, hid_t creation) {
        H5Pset_external(creation, other.c_str(), 0, 32);
        add_dataset(file, "values", {}, H5T_IEEE_F64LE, creation, 4);
    };
    const auto virtual_dataset = [&](hid_t file, hid_t creation) {
        const hsize_t size = 4;
        const hid_t space = H5Screate_simple(1, &size, nullptr);
        H5Pset_virtual(creation, space, other.c_str(), "/values", space);
        add_dataset(file, "values", {}, H5T_IEEE_F64LE, creation, size);
        H5Sclose(space);
    };
    const std::vector<double> whole = read({});
    const ReadOptions follow{.follow_links = true};
    expect_refused(with_values(link), "values: is a link to another file");
    EXPECT_EQ(dense(read_matrix<double>(context(), with_values(link), "/", follow)), whole);
    EXPECT_EQ(dense(read_matrix<double>(context(), with_values(virtual_dataset), "/", follow)), whole);
    expect_refused(with_values(raw_file), "values: keeps its values in other files");
    expect_refused(with_values(virtual_dataset), "values: keeps its values in other files");
}

TEST_F(Binsparse, RefusesAFileCutShortAndPrintsNothing) {
    const std::string whole = content_of(make(Csr{}));
    testing::internal::CaptureStderr();
    for (const std::size_t length : {std::size_t{20}, whole.size() / 2, whole.size() - 1}) {
        expect_refused(file_with(whole.substr(0, length)), "HDF5");
    }
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace halosolve::test
