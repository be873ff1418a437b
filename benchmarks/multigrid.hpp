// Times the default solver on a system, from CSR arrays on the device to a true residual of 1e-8.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/halosolve.hpp>

namespace halosolve::bench {

// The fastest of the runs, in ms.
struct SolverTimes {
    double setup = INFINITY, solve = INFINITY, refresh = INFINITY;
    double peak = 0;  // of device memory, with A, b and x, over the size of CSR
    Report report{}, after_refresh{};
};

class TimedSystem {
public:
    explicit TimedSystem(const GalleryProblem& problem)
        : rows_(problem.rows),
          offsets_(upload<Index>(problem.entries.offsets)),
          indices_(upload<Index>(problem.entries.columns)),
          values_(upload<double>(problem.entries.values)),
          doubled_(upload<double>(problem.entries.values)),
          b_(rows_, problem.b),
          x_(rows_),
          coordinates_(coordinates_of(problem)) {
        scal(2, doubled_);
    }

    bool has_coordinates() const { return !coordinates_.empty(); }

    // The refresh follows doubled values, so that the system is as hard as before.
    SolverTimes measure(const Options& options, bool with_coordinates, int runs) {
        const Context& context = rows_.context();
        Extras<double> extras;
        for (const Vector<double>& axis : coordinates_) {
            if (with_coordinates) extras.coordinates.push_back(&axis);
        }
        SolverTimes times;
        for (int run = 0; run < runs; ++run) {
            const Offset before = context.stream().memory_use().bytes - 2 * x_.size() * Offset{sizeof(double)};
            context.stream().reset_peak();
            std::optional<Matrix<double>> A;
            const double assembly = time_seconds(context, [&] {
                A.emplace(rows_, CsrRows<double>{offsets_, indices_, values_});
            });
            Solver solver(*A, options, extras);
            times.report = solve(solver);
            times.setup = std::min(times.setup, 1e3 * (assembly + times.report.setup_seconds));
            times.solve = std::min(times.solve, 1e3 * times.report.solve_seconds);
            if (keeps_refresh_data(options)) {
                times.refresh = std::min(times.refresh, 1e3 * time_seconds(context, [&] {
                                                            A->update_values(doubled_);
                                                            solver.refresh();
                                                        }));
                times.after_refresh = solve(solver);
            }
            times.peak = static_cast<double>(context.stream().memory_use().peak_bytes - before) /
                         static_cast<double>(12 * values_.size() + 8 * x_.size());
        }
        return times;
    }

private:
    template <class T, class From>
    Buffer<T> upload(const std::vector<From>& host) const {
        return {rows_.context().stream(), std::vector<T>(host.begin(), host.end())};
    }

    Report solve(Solver<double>& solver) {
        fill(x_, 0);
        Report report = solver.solve(b_, x_);
        if (!report.converged()) throw Error(Cause::system, report.message);
        return report;
    }

    Partition rows_;
    Buffer<Index> offsets_, indices_;
    Buffer<double> values_, doubled_;
    Vector<double> b_, x_;
    std::vector<Vector<double>> coordinates_;
};

}  // namespace halosolve::bench
