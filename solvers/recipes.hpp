// Chooses what to try on a matrix, in what order, and for how long.
#pragma once

#include <optional>
#include <vector>

#include <halosolve/solvers/options.hpp>
#include <halosolve/solvers/report.hpp>

namespace halosolve {

// What the choice depends on.
struct Facts {
    GlobalIndex rows, columns;
    Offset nonzeros;  // 0 for an operator
    int ranks, scalar_bytes;
    bool stored, is_double, is_complex;
    bool hermitian, one_sign, damped;
    double spread;
    std::optional<GlobalIndex> zero_diagonal_row;
    bool own_preconditioner, preconditioner_varies;  // the user's
};

struct Recipe : Plan {
    int restart = 0, overlap = 0;
    bool scale_rows = false;
    bool symmetric_multigrid = false;
    bool needs_definite = false;    // give up on finding that A is not
    bool until_plain_test = false;  // give up once only the row-scaled test is left to pass
    // Give up after `limit` iterations, or after `patience` in which the residual has not fallen by the factor `gain`.
    std::optional<Offset> limit{}, patience{};
    double gain = 2;

    bool same_work(const Recipe& other) const {
        return method == other.method && precond == other.precond && precision == other.precision &&
               restart == other.restart && scale_rows == other.scale_rows &&
               symmetric_multigrid == other.symmetric_multigrid;
    }
};

// Never empty. It throws an Error, alike on every rank, where the options ask for what cannot run on this matrix.
std::vector<Recipe> choose_recipes(const Facts& facts, const Options& options);

}  // namespace halosolve
