#include <algorithm>
#include <cmath>

#include <halosolve/solvers/method.hpp>
#include <halosolve/solvers/preconditioners/direct.hpp>
#include <halosolve/solvers/recipes.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

class Chooser {
public:
    Chooser(const Facts& facts, const Options& options) : facts_(facts), options_(options) {}

    std::vector<Recipe> choose() {
        refuse_what_cannot_run();
        if (options_.method != "auto") {
            follow_the_options();
        } else if (facts_.rows != facts_.columns) {
            add("lsqr", "none", "the matrix is not square");
        } else if (fixed_preconditioner()) {
            find_a_method_for(*fixed_preconditioner());
        } else {
            facts_.hermitian ? choose_for_hermitian() : choose_for_general();
        }
        if (options_.method == "auto") be_patient(recipes_.back());
        if (wants_mixed_precision()) {
            recipes_.insert(recipes_.begin(), recipes_.front());
            recipes_[0].precision = "mixed";
            recipes_[0].needs_definite = traits_of(recipes_[0].method).hermitian;
            if (!recipes_[0].patience) recipes_[0].patience = per_root_of_rows(8, 400, 5000);
            recipes_[1].reason = "float did not get there";
        }
        return std::move(recipes_);
    }

private:
    std::optional<std::string> fixed_preconditioner() const {
        if (facts_.own_preconditioner) return "user";
        if (options_.precond != "auto") return options_.precond;
        return facts_.stored ? std::nullopt : std::optional<std::string>("none");
    }

    void refuse_what_cannot_run() const {
        const std::string &method = options_.method, precond = fixed_preconditioner().value_or("none");
        const bool square = facts_.rows == facts_.columns;
        if (!square && method != "auto" && method != "lsqr") {
            bad_input_everywhere("the matrix is {} by {}, and {} needs a square one; use lsqr", facts_.rows,
                                 facts_.columns, method);
        }
        if (facts_.own_preconditioner && options_.precond != "auto") {
            bad_input_everywhere("both a preconditioner of your own and precond {} were given", options_.precond);
        }
        if (!facts_.stored && (method == "jacobi" || (precond != "none" && precond != "user"))) {
            bad_input_everywhere("{} needs a stored matrix; with an operator, give a preconditioner of your own",
                                 method == "jacobi" ? method : precond);
        }
        if ((method == "lsqr" || !square) && precond != "none")
            bad_input_everywhere("lsqr takes no preconditioner, so not {}", precond);
        if (method == "jacobi" && precond != "none" && precond != "jacobi") {
            bad_input_everywhere("the Jacobi method takes no preconditioner; for {}, use method richardson", precond);
        }
        if (method == "jacobi" && facts_.zero_diagonal_row) {
            bad_input_everywhere(
                "the Jacobi method divides by the diagonal, which is zero or missing in row {} (counting from 0); use "
                "method auto or gmres",
                *facts_.zero_diagonal_row);
        }
        if (method != "auto" && facts_.preconditioner_varies && !traits_of(method).flexible) {
            bad_input_everywhere(
                "the preconditioner varies from call to call, which {} cannot follow; use fcg or fgmres", method);
        }
    }

    // Iterations grow about as the square root of the rows at worst, on a 2-D mesh.
    Offset per_root_of_rows(double times, Offset least, Offset most) const {
        return std::clamp(static_cast<Offset>(times * std::sqrt(static_cast<double>(facts_.rows))), least,
                          std::max(least, most));
    }

    Recipe& add(const std::string& method, const std::string& precond, const std::string& reason) {
        const bool chosen = options_.method == "auto", hermitian = traits_of(method).hermitian;
        Recipe recipe{
            {method, precond, facts_.is_double ? "double" : "float", reason}, options_.restart, options_.overlap};
        // What auto falls back on should not lose its strength to the partition.
        if (chosen && options_.precond == "auto" && facts_.ranks > 1) recipe.overlap = std::max(recipe.overlap, 2);
        recipe.scale_rows = chosen && may_scale_rows(recipe);
        recipe.needs_definite = chosen && hermitian && method != "minres";
        if (chosen) {
            recipe.limit = std::max<Offset>(5000, options_.max_iters / 4);
            recipe.patience = per_root_of_rows(4, 200, 2500);
        } else if (!hermitian) {
            be_patient(recipe);
        }
        return recipes_.emplace_back(std::move(recipe));
    }

    // CG's residual can stay up for long while its error falls, so it is never taken to have stalled.
    void be_patient(Recipe& recipe) const {
        recipe.limit = recipe.patience = std::nullopt;
        if (!traits_of(recipe.method).hermitian) recipe.patience = per_root_of_rows(40, 5000, 25000);
        recipe.gain = 1.001;
    }

    bool may_scale_rows(const Recipe& recipe) const {
        return options_.scaling == "auto" && facts_.stored && !facts_.own_preconditioner &&
               traits_of(recipe.method).right && facts_.spread > 100;
    }

    void follow_the_options() {
        const std::string precond =
            traits_of(options_.method).preconditioned ? fixed_preconditioner().value_or("jacobi") : "none";
        Recipe& recipe = add(options_.method, precond, "the method was given");
        if (!may_scale_rows(recipe)) return;
        recipe.until_plain_test = true;
        add(options_.method, precond, "large rows hid the residual of the others, so the rows are scaled").scale_rows =
            true;
    }

    void add_long_gmres(const std::string& precond, const std::string& reason) {
        const double vector_mb = 1e-6 * static_cast<double>(facts_.rows * facts_.scalar_bytes) / facts_.ranks;
        const double vectors = options_.memory_mb / vector_mb / (facts_.preconditioner_varies ? 2 : 1);
        Recipe& recipe = add(facts_.preconditioner_varies ? "fgmres" : "gmres", precond, reason);
        recipe.restart = std::max(options_.restart, static_cast<int>(std::min(500.0, vectors)));
        recipe.patience = std::max<Offset>(*recipe.patience, recipe.restart);
    }

    bool may_solve_directly() const {
        return options_.direct == "auto" && direct_solve_may_fit(facts_.rows, facts_.nonzeros, options_);
    }

    // An iterative attempt that takes much longer than the direct solve would is cut short.
    void add_direct(const std::string& reason) {
        const auto is_direct = [](const Recipe& recipe) { return recipe.precond == "direct"; };
        if (!may_solve_directly() || std::any_of(recipes_.begin(), recipes_.end(), is_direct)) return;
        if (!recipes_.empty()) recipes_.back().limit = per_root_of_rows(20, 1000, *recipes_.back().limit);
        add("gmres", "direct", reason).patience = 2 * options_.restart;
    }

    void add_direct_if_hopeless() {
        if (facts_.zero_diagonal_row && facts_.rows <= 50000)
            add_direct("the matrix is small, and has zeros on its diagonal");
    }

    std::string symmetry() const { return facts_.is_complex ? "Hermitian" : "symmetric"; }

    // Below this size Jacobi has finished before a hierarchy is set up.
    bool suits_multigrid() const { return !facts_.is_complex && !facts_.zero_diagonal_row && facts_.rows >= 10000; }

    // It gains a factor of two in every few iterations, or it is the wrong tool.
    void add_multigrid(const std::string& method, const std::string& reason) {
        Recipe& recipe = add(method, "amg", reason);
        recipe.patience = 100;
        recipe.limit = 1000;
        if (!recipe.scale_rows) return;
        // Scaling the rows would spoil a conservative scheme, whose columns sum to zero.
        Recipe scaled = recipe;
        recipe.scale_rows = false;
        recipe.patience = 30;
        scaled.reason = "the rows differ in scale";
        recipes_.push_back(scaled);
    }

    void choose_for_hermitian() {
        if (facts_.one_sign) {
            if (suits_multigrid()) add_multigrid("cg", "the matrix is large and symmetric, with a diagonal of one sign");
            add("cg", "jacobi", "the matrix is " + symmetry() + ", with a diagonal of one sign");
            add_direct("it is small enough to factorise");
            be_patient(add("cg", "ic", "an incomplete factorisation is sturdier than Jacobi"));
        } else {
            add_direct_if_hopeless();
        }
        add("minres", "jacobi",
            "the matrix is " + symmetry() + (facts_.one_sign ? ", and may be indefinite" : " and indefinite"));
        add_direct("it is small enough to factorise");
        add_last_resorts();
    }

    void choose_for_general() {
        add_direct_if_hopeless();
        if (suits_multigrid()) add_multigrid("bicgstab", "the matrix is large, and not symmetric");
        add("bicgstab", "jacobi", "the matrix is not " + symmetry());
        add_direct("it is small enough to factorise");
        add("bicgstab", "ilu", "an incomplete factorisation is sturdier than Jacobi");
        add_last_resorts();
    }

    void add_last_resorts() {
        add_long_gmres("ilu", "GMRES with a long restart cannot break down");
        add("idr", "jacobi", "the incomplete factorisation may be unstable");
        add_long_gmres("jacobi", "it is the last resort");
    }

    void find_a_method_for(const std::string& precond) {
        const std::string reason = facts_.hermitian ? "the matrix is " + symmetry() : "the matrix is not " + symmetry();
        if (precond == "direct") {
            add("gmres", precond, "it refines a direct solve");
            return;
        }
        if (facts_.hermitian && facts_.one_sign) {
            Recipe& cg = add(facts_.preconditioner_varies ? "fcg" : "cg", precond, reason + ", and may be definite");
            if (!facts_.own_preconditioner) be_patient(cg);
        }
        if (precond == "amg") {
            add_multigrid("bicgstab", reason);
        } else if (!facts_.preconditioner_varies) {
            const bool definite_m = precond == "none" || precond == "jacobi" || precond == "l1-jacobi";
            add(facts_.hermitian && definite_m ? "minres" : "bicgstab", precond, reason);
        }
        add_long_gmres(precond, recipes_.empty() ? reason : "GMRES with a long restart cannot break down");
    }

    // By itself only for CG, where reliable updates lose nothing, and where bytes outweigh the extra waits for the
    // host.
    bool wants_mixed_precision() const {
        const Recipe& first = recipes_.front();
        if (!facts_.is_double || !facts_.stored || facts_.own_preconditioner || first.method == "lsqr") return false;
        if (first.precond == "amg") return false;  // its hierarchy is in float anyway
        if (options_.precision != "auto") return options_.precision == "mixed";
        return options_.method == "auto" && first.method == "cg" && first.precond == "jacobi" &&
               facts_.nonzeros / facts_.ranks >= 10'000'000;
    }

    const Facts& facts_;
    const Options& options_;
    std::vector<Recipe> recipes_;
};

}  // namespace

std::vector<Recipe> choose_recipes(const Facts& facts, const Options& options) {
    return Chooser(facts, options).choose();
}

}  // namespace halosolve
