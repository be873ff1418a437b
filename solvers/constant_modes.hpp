// The null vectors of a matrix that are 1 on a connected region and 0 elsewhere.
#pragma once

#include <memory>

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/kernels/sums.hpp>

namespace halosolve {

enum class Side { right, left };

// What a projection took out of a vector, and the region that had the most of it.
struct Removal {
    Norm norm;
    double largest = 0;
    GlobalIndex first_row = 0, rows = 0;

    HALOSOLVE_HD Removal operator+(Removal other) const {
        const bool mine = largest > other.largest || (largest == other.largest && first_row < other.first_row);
        Removal sum = mine ? *this : other;
        sum.norm = norm + other.norm;
        return sum;
    }
};

// All but the constructor and count() are collective.
template <class T>
class ConstantModes {
public:
    explicit ConstantModes(const Partition& rows);
    ConstantModes(ConstantModes&&) noexcept;
    ConstantModes& operator=(ConstantModes&&) noexcept;
    ~ConstantModes();

    // While the zeros and the rows whose sums vanish stay where they were, this reads A once and does not allocate.
    void find(const Matrix<T>& A, bool hermitian);
    // Of right null vectors. Those of the left are among them.
    Offset count() const;
    // Subtracts from v its mean on each region.
    Removal remove(Side side, Vector<T>& v);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace halosolve
