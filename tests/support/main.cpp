// Runs the tests on every rank. Rank 0 prints the progress, and any rank prints its failures.
//
// --groups=none keeps ranks from merging, and --groups=pairs or =alternate makes them merge so on any device.
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "support/support.hpp"

namespace halosolve::test {
namespace {

constexpr int skipped_status = 77;

const Context* shared_context = nullptr;
DeviceChoice choice = DeviceChoice::automatic;

class FailurePrinter : public testing::EmptyTestEventListener {
    void OnTestPartResult(const testing::TestPartResult& result) override {
        if (!result.failed()) return;
        std::printf("rank %d: %s:%d: %s\n", context().rank(), result.file_name() ? result.file_name() : "",
                    result.line_number(), result.message());
        std::fflush(stdout);
    }
};

}  // namespace

const Context& context() { return *shared_context; }
DeviceChoice device_choice() { return choice; }

std::optional<std::filesystem::path> shared_file(const std::string& name) {
    const char* root = std::getenv("HALOSOLVE_SHARED");
    if (!root || !std::filesystem::exists(std::filesystem::path(root) / name)) return std::nullopt;
    return std::filesystem::path(root) / name;
}

}  // namespace halosolve::test

int main(int argc, char** argv) {
    using namespace halosolve;
    testing::InitGoogleMock(&argc, argv);
    setenv("HALOSOLVE_PROFILES", "", 1);  // not the user's tuned file
    const int rank = Communicator().rank();
    Communication settings;
    for (const std::string_view argument : std::vector<std::string_view>(argv + 1, argv + argc)) {
        if (argument == "--device=cpu") test::choice = DeviceChoice::cpu;
        if (argument == "--device=gpu") test::choice = DeviceChoice::gpu;
        if (argument == "--groups=none") settings.group = rank;
        if (argument == "--groups=pairs") settings.group = rank / 2;
        if (argument == "--groups=alternate") settings.group = rank % 2;
    }
    if (test::choice == DeviceChoice::gpu && gpu_count() == 0) {
        std::puts("skipped: there is no GPU");
        return test::skipped_status;
    }

    const Context context(MPI_COMM_WORLD, test::choice, settings);
    test::shared_context = &context;
    if (context.rank() != 0) {
        testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
        delete listeners.Release(listeners.default_result_printer());
        listeners.Append(new test::FailurePrinter);
    }
    return context.communicator().sum(RUN_ALL_TESTS()) == 0 ? 0 : 1;
}
