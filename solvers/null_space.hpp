// The null space of a singular matrix: vectors that the user gives, and constants on regions, which are found.
#pragma once

#include <span>
#include <string>
#include <vector>

#include <halosolve/solvers/constant_modes.hpp>

namespace halosolve {

// The part of a right-hand side that lay outside the range.
struct Inconsistency {
    double norm = 0;
    std::string region;  // where most of it lay, in words; empty if there was none
};

// All but the constructor and dimension() are collective, and throw the same error on every rank. The projections do
// not allocate.
template <class T>
class NullSpace {
public:
    explicit NullSpace(const Partition& rows) : rows_(rows), constants_(rows) {}

    // Throws unless every rank has as many vectors, spread like the rows.
    static void check(const Partition& rows, std::span<const Vector<T>* const> vectors, const char* name);
    // Copies the user's vectors, which must be finite and independent. An empty `left` means the same as `right`.
    void set(std::span<const Vector<T>* const> right, std::span<const Vector<T>* const> left);
    // Finds the connected regions on which every row sum vanishes to rounding, in place of those found before. Unless A
    // is Hermitian, a region's constant is a left null vector only if its column sums vanish too.
    void find_constants(const Matrix<T>& A, bool hermitian);
    // A vector that was both given and found counts once.
    Offset dimension() const;

    // Removes the left null space from b.
    Inconsistency project_onto_range(Vector<T>& b);
    // Makes x orthogonal to the right null space.
    void remove_from(Vector<T>& x);

private:
    // An orthonormal vector, and which of the user's it came from.
    struct Direction {
        const Vector<T>* vector;
        int number;
    };
    struct Basis {
        std::vector<Vector<T>> given;    // orthonormal
        std::vector<Vector<T>> reduced;  // the same without the constants, if there are any
        std::vector<Direction> directions;
    };

    static double orthonormalize(Vector<T>& v, const std::vector<Direction>& others);
    Basis copy_basis(std::span<const Vector<T>* const> vectors, const char* name) const;
    void reduce_bases();
    void reduce(Side side, const std::vector<Vector<T>>& given, Basis& basis);
    Inconsistency remove(Side side, const Basis& basis, Vector<T>& v);

    Partition rows_;
    ConstantModes<T> constants_;
    Basis right_, left_;
};

}  // namespace halosolve
