// A rank's diagonal block of a square matrix, extended by layers of the other ranks' rows.
#pragma once

#include <functional>
#include <optional>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/kernels/coordinates.hpp>

namespace halosolve {

// The block keeps the global order, so the rank's own rows lie between the lower and the higher ranks'.
template <class T>
class Subdomain {
public:
    // Each layer of overlap adds the rows that the columns so far name. `pattern` receives the block's entries.
    // Collective. The matrix outlives the subdomain.
    Subdomain(const Matrix<T>& A, int overlap, Coordinates& pattern);

    const Matrix<T>& matrix() const { return A_; }
    GlobalIndex global_row(Index row) const;

    // Brings in the present values of the other ranks' rows. Collective.
    void fetch_values();
    // Queues values[places[e]] <- entry e of the pattern, unless that place is `nowhere`.
    void copy_values(const Origin* places, T* values) const;

    // Schwarz's method: z <- Σ R̃ᵀ solve(R r), where R restricts to a block. R̃ keeps the owned rows only, or if
    // `symmetric` is R. Collective.
    void apply(const Vector<T>& r, Vector<T>& z, bool symmetric, const std::function<void(const T*, T*)>& solve);

private:
    struct Overlap {
        HaloExchange<T> entries, rows;
        ReverseExchange<T> back;
        Buffer<T> own_values, r, z;
        ConstView<T> other_values{};
    };

    const Matrix<T>& A_;
    std::vector<GlobalIndex> others_;  // the other ranks' rows, ascending
    Index below_ = 0;                  // how many of them come before the rank's own
    std::optional<Overlap> overlap_;
};

}  // namespace halosolve
