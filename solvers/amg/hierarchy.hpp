// The levels of a multigrid, and how they are set up and refreshed.
#pragma once

#include <halosolve/solvers/amg/coarsening.hpp>
#include <halosolve/solvers/amg/cycle.hpp>
#include <halosolve/solvers/preconditioner.hpp>

namespace halosolve::amg {

struct Settings {
    int block_size;
    bool symmetric;
    Options options;
};

// Each rank's rows are whole nodes. Unlike other preconditioners it needs the values to find its patterns, so it is
// ready when it is made, and its first refresh() does nothing.
template <class T>
class Hierarchy final : public Preconditioner<T> {
public:
    Hierarchy(const Matrix<T>& A, const std::vector<Vector<T>>& near_null_space, Settings settings);

    void refresh() override;
    void apply(const Vector<T>& r, Vector<T>& z) override { apply_while(nullptr, r, z); }
    void apply_while(const Progress* running, const Vector<T>& r, Vector<T>& z) override;
    bool capturable() const override { return true; }
    void describe(Report& report) const override;

private:
    const Blocks& matrix(std::size_t l) const { return l == 0 ? finest_->result() : coarsenings_[l - 1]->coarse(); }
    void add_level(int modes);
    void refresh_level(std::size_t l, Phases& phases);

    const Matrix<T>& A_;
    Settings settings_;
    std::deque<Level> levels_;
    std::optional<Cycle> cycle_;
    std::unique_ptr<Preconditioner<T>> jacobi_;  // in place of the cycle, where there is no coarse level
    bool fresh_ = true;

    // What only refreshes need.
    std::optional<BlocksOf<double, T>> finest_;
    Buffer<double> modes_;
    std::vector<std::unique_ptr<Coarsening>> coarsenings_;

    std::vector<LevelReport> sizes_;
    std::vector<PhaseTime> times_;
    Offset bytes_ = 0;
};

}  // namespace halosolve::amg
