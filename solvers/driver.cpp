// Decides where a system is solved: merged onto one rank for each GPU, then partitioned anew, then reordered.
#include <algorithm>

#include <halosolve/distribution/block_size.hpp>
#include <halosolve/distribution/partitioners.hpp>
#include <halosolve/distribution/reordering.hpp>
#include <halosolve/solvers/relocated.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// A copy that would pass a limit on sizes is given up like one that finds no memory.
auto within_limits(auto relocate) {
    return [relocate] {
        try {
            return relocate();
        } catch (const Error& error) {
            throw Error(Cause::system, error.what(), error.collective());
        }
    };
}

// `optional` says that the matrix is a copy which could be done without, so that a lack of memory should undo it.
template <class T>
class Mover {
public:
    Mover(const Matrix<T>& A, Options options, CheckedExtras<T> extras, bool optional)
        : A_(A), options_(std::move(options)), extras_(std::move(extras)), optional_(optional) {}

    std::unique_ptr<Driver<T>> make() {  // NOLINT(misc-no-recursion)
        if (auto driver = merged()) return driver;
        if (auto driver = partitioned()) return driver;
        if (auto driver = reordered()) return driver;
        return make_engine<T>(A_, options_, std::move(extras_), optional_);
    }

private:
    const Context& context() const { return A_.context(); }
    bool square() const { return A_.rows().size() == A_.columns().size(); }

    int node_size() const {
        return rows_kept_together(A_, std::max(options_.block_size, extras_.near_null_space.block_size));
    }

    std::unique_ptr<Driver<T>> merged() {
        const Merging* merging = context().merging();
        if (std::exchange(options_.merge, "off") == "off" || !merging) return nullptr;
        // A node that is cut between two ranks must stay in one piece.
        if (!merging->consecutive && context().communicator().sum(A_.rows().local_size() % node_size()) > 0)
            return nullptr;
        const auto relocate = [&] {
            if (!merging->leaders) context().stream().trim();
            return relocate_to_leaders(A_);
        };
        const Move<T> move{within_limits(relocate), drive(true), [](Report& /*report*/) {}, true};
        return unless_out_of_memory([&] { return make_relocated(context(), options_, extras_, move); });
    }

    std::unique_ptr<Driver<T>> partitioned() {
        const std::string kind = std::exchange(options_.partition, "given");
        if (kind == "given" || context().ranks() == 1) return nullptr;
        const Partition rows = partition_rows(A_, kind, node_size());
        if (rows == A_.rows()) return nullptr;
        const Move<T> move{[&] { return relocate_to(A_, rows, square() ? rows : A_.columns()); }, drive(optional_),
                           [kind](Report& report) { report.partition = kind; }};
        return make_relocated(context(), options_, extras_, move);
    }

    // A preconditioner that was chosen by name may count on the caller's order.
    bool order_matters() const {
        const std::string& precond = options_.precond;
        return options_.ordering == "natural" || precond == "gs" || precond == "sor" || precond == "ilu" ||
               precond == "ic" || precond == "block-jacobi" || precond == "direct";
    }

    std::unique_ptr<Driver<T>> reordered() {
        const std::string wanted = std::exchange(options_.reorder, "off");
        if (wanted == "off" || !square()) return nullptr;
        if (wanted == "auto" && (order_matters() || !is_scattered(A_))) return nullptr;
        return unless_out_of_memory([&]() -> std::unique_ptr<Driver<T>> {
            const std::optional<Partition> rows =
                within_limits([&] { return order_for_locality(A_, node_size(), wanted == "on"); })();
            if (!rows) return nullptr;
            const Move<T> move{within_limits([&] { return relocate_to(A_, *rows, *rows); }), drive(true),
                               [](Report& report) { report.reordered = true; }};
            return make_relocated(context(), options_, extras_, move);
        });
    }

    auto drive(bool optional) const {
        return [this, optional](const Matrix<T>& A, CheckedExtras<T> extras) {
            return Mover(A, options_, std::move(extras), optional).make();
        };
    }

    template <class Make>
    std::unique_ptr<Driver<T>> unless_out_of_memory(Make make_moved) const {
        try {
            return make_moved();
        } catch (const Error& error) {
            if (!error.collective() || error.cause() != Cause::system) throw;
        }
        context().stream().trim();
        context().communicator().barrier();
        return nullptr;
    }

    const Matrix<T>& A_;
    Options options_;  // each step turns its own off
    CheckedExtras<T> extras_;
    bool optional_;
};

}  // namespace

template <class T>
std::unique_ptr<Driver<T>> make_driver(const LinearMap<T>& A, const Options& options, CheckedExtras<T> extras) {
    if (A.matrix() && !extras.preconditioner) return Mover<T>(*A.matrix(), options, std::move(extras), false).make();
    if (options.partition != "given" || options.reorder == "on")
        bad_input_everywhere(
            "the options partition and reorder need a stored matrix, and no preconditioner of your own");
    return make_engine(A, options, std::move(extras), false);
}

#define INSTANTIATE(T) \
    template std::unique_ptr<Driver<T>> make_driver(const LinearMap<T>&, const Options&, CheckedExtras<T>);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
