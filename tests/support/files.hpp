// A scratch directory that all ranks see, and whole objects gathered for comparison.
#pragma once

#include <cstdlib>
#include <fstream>
#include <sstream>

#include <halosolve/distribution/matrix.hpp>

#include "support/support.hpp"

namespace halosolve::test {

class FileTest : public testing::Test {
protected:
    FileTest() {
        std::string name = std::filesystem::temp_directory_path() / "halosolve-test-XXXXXX";
        on_rank_0([&] { EXPECT_NE(mkdtemp(name.data()), nullptr); });
        context().communicator().broadcast(name, 0);
        directory = name;
    }
    ~FileTest() override {
        on_rank_0([&] { std::filesystem::remove_all(directory); });
    }

    // The other ranks wait, before and after.
    static void on_rank_0(const std::function<void()>& work) {
        context().communicator().barrier();
        if (context().rank() == 0) work();
        context().communicator().barrier();
    }

    std::filesystem::path file_with(const std::string& content, const std::string& name = "input") const {
        on_rank_0([&] { std::ofstream(directory / name, std::ios::binary) << content; });
        return directory / name;
    }

    static std::string content_of(const std::filesystem::path& file) {
        std::ostringstream content;
        content << std::ifstream(file, std::ios::binary).rdbuf();
        return content.str();
    }

    std::filesystem::path directory;
};

// All of a small matrix, row after row, on every rank.
template <class T>
std::vector<T> dense(const Matrix<T>& A) {
    const HostRows<T> rows = A.to_host();
    std::vector<T> all(A.rows().size() * A.columns().size(), T{0});
    for (Index i = 0; i < A.rows().local_size(); ++i) {
        for (Offset e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
            all[(A.rows().first() + i) * A.columns().size() + rows.columns[e]] = rows.values[e];
        }
    }
    A.context().communicator().sum(all.data(), static_cast<int>(all.size()), SumType::of<T>());
    return all;
}

// Matches a call that every rank leaves with the same complaint about this file.
inline auto refuses(const std::filesystem::path& file, const std::string& words, Cause cause = Cause::input) {
    using namespace testing;
    return Throws<Error>(AllOf(Property(&Error::what, AllOf(StartsWith(file.string() + ": "), HasSubstr(words))),
                               Property(&Error::cause, cause), Property(&Error::collective, true)));
}

}  // namespace halosolve::test
