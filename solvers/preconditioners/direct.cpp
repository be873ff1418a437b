// M = A, by a sparse LU factorisation in double precision on the host of the first rank.
#include <algorithm>
#include <optional>

#include <halosolve/distribution/gather.hpp>
#include <halosolve/solvers/lu/sparse_lu.hpp>
#include <halosolve/solvers/preconditioner.hpp>
#include <halosolve/solvers/preconditioners/direct.hpp>
#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

constexpr int root = 0;

template <class From, class To>
void convert(const std::vector<From>& from, std::vector<To>& to) {
    to.resize(from.size());
    std::transform(from.begin(), from.end(), to.begin(), [](From value) { return static_cast<To>(value); });
}

template <class T>
class Direct final : public Preconditioner<T> {
    using W = Wide<T>;

public:
    Direct(const Matrix<T>& A, const LuBudget& budget)
        : A_(A),
          communicator_(A.context().communicator()),
          rows_(communicator_, A.rows().local_size(), root),
          entries_(communicator_, A.owned_nonzeros(), root) {
        const HostRows<W> all = gather_rows(communicator_, rows_, entries_, own_rows());
        communicator_.agree([&] {
            if (rows_.whole_size() > 0) lu_.emplace(all, budget, std::numeric_limits<Real<T>>::epsilon());
            staged_.resize(A.rows().local_size());
            run_.resize(staged_.size());
            whole_.resize(rows_.whole_size());
        });
    }

    void refresh() override {
        factorized_ = false;
        auto values = communicator_.agree([&] { return std::vector<W>(entries_.whole_size()); });
        entries_.collect(own_rows().values.data(), values.data());
        communicator_.agree([&] {
            if (lu_) lu_->factorize(values);
        });
        factorized_ = true;
    }

    void apply(const Vector<T>& r, Vector<T>& z) override {
        if (!factorized_) bad_input_everywhere("the direct solve has no factors, since no refresh has succeeded");
        r.download(staged_);
        convert(staged_, run_);
        rows_.collect(run_.data(), whole_.data());
        if (lu_) lu_->solve(whole_);
        rows_.spread(whole_.data(), run_.data());
        convert(run_, staged_);
        z.upload(staged_);
    }

private:
    HostRows<W> own_rows() const {
        return communicator_.agree([&] {
            HostRows<T> given = A_.to_host(Columns::positions);
            HostRows<W> wide{std::move(given.offsets), std::move(given.columns), {}};
            convert(given.values, wide.values);
            return wide;
        });
    }

    const Matrix<T>& A_;
    Communicator communicator_;
    Gather rows_, entries_;
    std::optional<SparseLu<W>> lu_;  // on the root
    bool factorized_ = false;
    std::vector<T> staged_;
    std::vector<W> run_, whole_;
};

}  // namespace

bool direct_solve_may_fit(GlobalIndex rows, Offset nonzeros, const Options& options) {
    return LuBudget{options.direct_mb, false, rows, nonzeros}.allows(guess_lu_cost(rows, nonzeros));
}

template <class T>
std::unique_ptr<Preconditioner<T>> make_direct(const PreconditionerSetup<T>& setup) {
    const LuBudget budget{setup.options.direct_mb, is_complex<T>, setup.A.rows().size(), setup.A.nonzeros()};
    budget.require(guess_lu_cost(budget.rows, budget.nonzeros), true);
    return std::make_unique<Direct<T>>(setup.A, budget);
}

#define INSTANTIATE(T) template std::unique_ptr<Preconditioner<T>> make_direct(const PreconditionerSetup<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
