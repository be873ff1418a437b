// What the options log and dump ask of a solver: a line for each solve, and the system of one that fails.
#pragma once

#include <filesystem>
#include <optional>

#include <halosolve/solvers/kept_extras.hpp>
#include <halosolve/solvers/linear_map.hpp>

namespace halosolve {

template <class T>
struct FailedSolve {
    const Matrix<T>& A;
    const Vector<T>&b, &x0;
    const KeptExtras<T>& extras;
    const Options& options;
    const Report& report;
};

// Collective. It is defined in replay/, which may know files as well as solvers.
template <class T>
void write_dump(const std::filesystem::path& file, const FailedSolve<T>& solve);

// Every call is collective, and does nothing unless one of the two options is set.
template <class T>
class Recorder {
public:
    // A and the options outlive it. A log or a directory that cannot be written is an error now, not at the failure.
    Recorder(const LinearMap<T>& A, const Options& options, const Extras<T>& extras);

    void start(const Vector<T>& x0);
    // Adds to the message of a failure where its dump is, or why there is none.
    void finish(const Vector<T>& b, Report& report);

private:
    std::string dump(const Vector<T>& b, const Report& report) const;

    const LinearMap<T>& A_;
    const Options& options_;
    Offset solves_ = 0;
    std::optional<Vector<T>> x0_;
    KeptExtras<T> extras_;
};

}  // namespace halosolve
