#include "progress_line.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>
#include <unistd.h>

namespace halosolve::cli {
namespace {

std::string parent_of(const std::string& process) {
    std::ifstream status("/proc/" + process + "/status");
    std::string word;
    while (status >> word && word != "PPid:") continue;
    status >> word;
    return word;
}

// mpirun gives its ranks a pipe, and passes what they write to its own standard error. MPICH's does so through a proxy.
bool goes_to_a_terminal() {
    if (isatty(STDERR_FILENO)) return true;
    const bool mpich = std::getenv("MPI_LOCALRANKID") != nullptr;
    if (!mpich && !std::getenv("OMPI_COMM_WORLD_RANK")) return false;
    std::error_code unreadable;
    const auto target = [&](const std::string& process) {
        return std::filesystem::read_symlink("/proc/" + process + "/fd/2", unreadable).string();
    };
    const std::string launchers = target(mpich ? parent_of(parent_of("self")) : parent_of("self"));
    return target("self").starts_with("pipe:") &&
           (launchers.starts_with("/dev/pts/") || launchers.starts_with("/dev/tty"));
}

}  // namespace

ProgressLine::ProgressLine(const Context& context) : watched_(context.rank() == 0 && goes_to_a_terminal()) {}

ProgressLine::ProgressLine(const Context& context, Options& options) : ProgressLine(context) {
    if (!watched_) return;
    options.monitor = [this](Offset iteration, double residual) {
        if (due()) show(fmt::format("iteration {}, residual {:.2e}", iteration, residual));
        return true;
    };
}

ProgressLine::~ProgressLine() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
}

void ProgressLine::show_share(const std::string& work, double share) {
    constexpr int width = 24;
    if (!due()) return;
    show(fmt::format("[{:<{}}] {:3.0f}% {}", std::string(static_cast<int>(share * width), '#'), width, 100 * share,
                     work));
}

void ProgressLine::show(const std::string& text) {
    const std::chrono::duration<double> elapsed = Clock::now() - start_;
    std::fputs(fmt::format("\r\x1b[K  {}, {:.0f} s", text, elapsed.count()).c_str(), stderr);
    next_ = Clock::now() + std::chrono::milliseconds(200);
    shown_ = true;
}

}  // namespace halosolve::cli
