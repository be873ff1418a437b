// The preconditioner "amg": finds the nodes, and sees that each lies on one rank.
#include <halosolve/distribution/block_size.hpp>
#include <halosolve/distribution/redistribution.hpp>
#include <halosolve/solvers/amg/hierarchy.hpp>
#include <halosolve/solvers/amg/near_null_space.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace amg {
namespace {

template <class T>
int choose_block_size(const PreconditionerSetup<T>& setup) {
    const GlobalIndex rows = setup.A.rows().size();
    const int given = std::max(setup.options.block_size, setup.near_null_space ? setup.near_null_space->block_size : 0);
    if (given > max_block_size) bad_input_everywhere("amg takes a block-size up to {}, not {}", max_block_size, given);
    if (given > 0 && rows % given != 0)
        bad_input_everywhere("the matrix has {} rows, which is no multiple of the block-size {}", rows, given);
    return given > 0 ? given : find_node_size(setup.A);
}

// Where the caller's partition cuts through nodes, the hierarchy is built on a copy of A whose partition does not.
template <class T>
class Realigned final : public Preconditioner<T> {
public:
    Realigned(const Matrix<T>& A, const Partition& rows, const std::vector<Vector<T>>& near_null_space,
              Settings settings)
        : moved_(A, rows), there_(A.rows(), rows), back_(rows, A.rows()) {
        std::vector<Vector<T>> modes;
        A.context().communicator().agree([&] {
            r_.emplace(rows);
            z_.emplace(rows);
            while (modes.size() < near_null_space.size()) modes.emplace_back(rows);
        });
        for (std::size_t k = 0; k < modes.size(); ++k) there_.apply(near_null_space[k], modes[k]);
        hierarchy_.emplace(moved_.matrix(), modes, std::move(settings));
    }

    void refresh() override {
        moved_.refresh();
        hierarchy_->refresh();
    }
    void apply(const Vector<T>& r, Vector<T>& z) override {
        there_.apply(r, *r_);
        hierarchy_->apply(*r_, *z_);
        back_.apply(*z_, z);
    }
    bool capturable() const override { return true; }
    void describe(Report& report) const override { hierarchy_->describe(report); }

private:
    RedistributedMatrix<T> moved_;
    Redistribution<T> there_, back_;
    std::optional<Vector<T>> r_, z_;
    std::optional<Hierarchy<T>> hierarchy_;
};

}  // namespace
}  // namespace amg

template <class T>
std::unique_ptr<Preconditioner<T>> make_multigrid(const PreconditionerSetup<T>& setup) {
    if constexpr (is_complex<T>) {
        bad_input_everywhere("amg takes real matrices only; for a complex one, use precond auto or ilu");
    } else {
        const std::vector<Vector<T>> constants;
        const std::vector<Vector<T>>& modes = setup.near_null_space ? setup.near_null_space->vectors : constants;
        const amg::Settings settings{amg::choose_block_size(setup), setup.hermitian || setup.symmetric_matrix,
                                     setup.options};
        const Partition& rows = setup.A.rows();
        const GlobalIndex first = round_up(rows.first(), settings.block_size),
                          last = round_up(rows.last(), settings.block_size);
        // Nodes that the caller has named go by index, and those found from the pattern by position.
        const bool named =
            setup.options.block_size > 0 || (setup.near_null_space && setup.near_null_space->block_size > 0);
        const Partition order = named && !rows.keeps_nodes(settings.block_size) ? rows.runs() : rows;
        if (order == rows && rows.context().communicator().sum(first - rows.first()) == 0)
            return std::make_unique<amg::Hierarchy<T>>(setup.A, modes, settings);
        return std::make_unique<amg::Realigned<T>>(setup.A, order.recut(last - first), modes, settings);
    }
}

#define INSTANTIATE(T) template std::unique_ptr<Preconditioner<T>> make_multigrid(const PreconditionerSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
