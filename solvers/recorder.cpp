#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include <fmt/core.h>
#include <unistd.h>

#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/recorder.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

namespace fs = std::filesystem;

// Of one name in one run, so that a simulation that fails at every step does not fill the disk.
constexpr int most_dumps = 10;

// The file is opened for each line, so solvers can share it, and a crash loses nothing.
bool append(const std::string& log, const std::string& text) {
    if (log == "stderr") return std::fputs(text.c_str(), stderr) >= 0;
    return static_cast<bool>(std::ofstream(log, std::ios::app) << text << std::flush);
}

void check_destinations(const Options& options) {
    if (options.log != "off" && !append(options.log, ""))
        bad_input("option log: {} cannot be written: {}", options.log, std::strerror(errno));
    if (options.dump == "off") return;
    std::error_code error;
    fs::create_directories(options.dump, error);
    if (!error && access(options.dump.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
    if (error) bad_input("option dump: the directory {} cannot be written: {}", options.dump, error.message());
}

// Empty if all are taken.
std::string free_dump_name(const Options& options) {
    for (int number = 1; number <= most_dumps; ++number) {
        const fs::path file = fs::path(options.dump) / fmt::format("{}-{}-{}.h5", options.name, getpid(), number);
        if (!fs::exists(file)) return file;
    }
    return {};
}

}  // namespace

template <class T>
Recorder<T>::Recorder(const LinearMap<T>& A, const Options& options, const Extras<T>& extras)
    : A_(A), options_(options) {
    if (options.log == "off" && options.dump == "off") return;
    A.context().communicator().agree([&] {
        if (A.context().rank() == 0) check_destinations(options);
        if (options.dump == "off" || !A.matrix()) return;
        x0_.emplace(A.columns());
        KeptExtras<T>::for_each_kind(extras_, extras, [](const char* name, auto& copies, const auto& given) {
            for (const auto* vector : given) {
                if (!vector) bad_input("a vector of {} is null", name);
                copy(*vector, copies.emplace_back(vector->partition()));
            }
        });
    });
}

template <class T>
void Recorder<T>::start(const Vector<T>& x0) {
    ++solves_;
    if (x0_) copy(x0, *x0_);
}

template <class T>
void Recorder<T>::finish(const Vector<T>& b, Report& report) {
    const bool first_rank = A_.context().rank() == 0;
    if (options_.log != "off" && first_rank) {
        const std::string line = fmt::format(
            "halosolve: name={} solve={} status={} iterations={} residual={:.3e} method={} precond={} rows={} ranks={} "
            "device={} setup_seconds={:.3e} solve_seconds={:.3e}\n",
            options_.name, solves_, to_string(report.status), report.iterations, report.residual, report.method,
            report.precond, A_.rows().size(), report.ranks, report.device, report.setup_seconds, report.solve_seconds);
        if (!append(options_.log, line)) append("stderr", line);
    }
    if (options_.dump == "off" || report.solved(A_.square()) || report.status == Status::stopped) return;
    const std::string outcome = dump(b, report);
    report.message += "; " + outcome;
    if (first_rank)
        append("stderr", fmt::format("halosolve: {}: {}; {}\n", options_.name, to_string(report.status), outcome));
}

// A dump that fails must not cost the caller the report.
template <class T>
std::string Recorder<T>::dump(const Vector<T>& b, const Report& report) const {
    if (!A_.matrix()) return "there is no dump, since the matrix is not stored";
    const Communicator& communicator = A_.context().communicator();
    try {
        std::string file = communicator.agree([&] { return communicator.rank() == 0 ? free_dump_name(options_) : ""; });
        communicator.broadcast(file, 0);
        if (file.empty()) return fmt::format("there is no dump, since {} were written already", most_dumps);
        write_dump<T>(file, {*A_.matrix(), b, *x0_, extras_, options_, report});
        return "to replay it: halosolve solve " + file;
    } catch (const Error& error) {
        if (!error.collective()) throw;
        return std::string("there is no dump: ") + error.what();
    }
}

#define INSTANTIATE(T) template class Recorder<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
