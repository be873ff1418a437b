#include <algorithm>

#include <fmt/core.h>

#include <halosolve/kernels/blas.hpp>
#include <halosolve/solvers/null_space.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// Takes the unit vector q out of v, and returns the length of what went.
template <class T>
double take_out(const Vector<T>& q, Vector<T>& v) {
    const Wide<T> share = dot(q, v);
    axpy(static_cast<T>(-share), q, v);
    return magnitude(share);
}

// In two steps, since 1 / length itself may overflow.
template <class T>
double normalize(Vector<T>& v) {
    const double length = nrm2(v);
    if (length > 0 && is_finite(length)) {
        for (int step = 0; step < 2; ++step) scal(T(static_cast<Real<T>>(1 / std::sqrt(length))), v);
    }
    return length;
}

}  // namespace

// Gram-Schmidt, twice. Returns the length of what was left of v.
template <class T>
double NullSpace<T>::orthonormalize(Vector<T>& v, const std::vector<Direction>& others) {
    for (int pass = 0; pass < 2; ++pass) {
        for (const Direction& other : others) take_out(*other.vector, v);
    }
    return normalize(v);
}

template <class T>
void NullSpace<T>::check(const Partition& rows, std::span<const Vector<T>* const> vectors, const char* name) {
    const Communicator& communicator = rows.context().communicator();
    const auto count = static_cast<double>(vectors.size());
    if (communicator.max(count) != -communicator.max(-count)) {
        bad_input_everywhere("the ranks were given different numbers of {}s", name);
    }
    communicator.agree([&] {
        const auto null = std::find(vectors.begin(), vectors.end(), nullptr);
        if (null != vectors.end()) bad_input("{} {} is a null pointer", name, null - vectors.begin());
    });
    for (const Vector<T>* v : vectors) rows.require(v->partition(), "a null vector", "rows of the matrix");
}

template <class T>
auto NullSpace<T>::copy_basis(std::span<const Vector<T>* const> vectors, const char* name) const -> Basis {
    check(rows_, vectors, name);
    Basis basis;
    rows_.context().communicator().agree([&] {
        while (basis.given.size() < vectors.size()) basis.given.emplace_back(rows_);
    });
    for (int k = 0; k < std::ssize(vectors); ++k) {
        Vector<T>& v = basis.given[k];
        copy(*vectors[k], v);
        const double length = normalize(v);
        if (!is_finite(length)) bad_input_everywhere("{} {} is not finite", name, k);
        if (length == 0) bad_input_everywhere("{} {} is zero", name, k);
        if (orthonormalize(v, basis.directions) <= 256 * std::numeric_limits<Real<T>>::epsilon()) {
            bad_input_everywhere("{} {} depends linearly on those before it", name, k);
        }
        basis.directions.push_back({&v, k});
    }
    return basis;
}

template <class T>
void NullSpace<T>::set(std::span<const Vector<T>* const> right, std::span<const Vector<T>* const> left) {
    Basis new_right = copy_basis(right, "null vector");
    left_ = copy_basis(left, "left null vector");
    right_ = std::move(new_right);
    reduce_bases();
}

template <class T>
void NullSpace<T>::find_constants(const Matrix<T>& A, bool hermitian) {
    constants_.find(A, hermitian);
    reduce_bases();
}

template <class T>
void NullSpace<T>::reduce_bases() {
    reduce(Side::right, right_.given, right_);
    reduce(Side::left, left_.given.empty() ? right_.given : left_.given, left_);
}

// Makes the user's vectors orthogonal to the constants, and drops those that add nothing to them.
template <class T>
void NullSpace<T>::reduce(Side side, const std::vector<Vector<T>>& given, Basis& basis) {
    basis.directions.clear();
    if (constants_.count() == 0) {
        basis.reduced.clear();
        for (int k = 0; k < std::ssize(given); ++k) basis.directions.push_back({&given[k], k});
        return;
    }
    if (given.empty()) return;
    rows_.context().communicator().agree([&] {
        while (basis.reduced.size() < given.size()) basis.reduced.emplace_back(rows_);
    });
    // Less than this is the error of a vector that was computed, or stored in single precision.
    const double negligible = std::max<double>(1e-5, std::sqrt(std::numeric_limits<Real<T>>::epsilon()));
    for (int k = 0; k < std::ssize(given); ++k) {
        Vector<T>& v = basis.reduced[k];
        copy(given[k], v);
        constants_.remove(side, v);
        if (orthonormalize(v, basis.directions) <= negligible) continue;
        constants_.remove(side, v);  // what rounding left, which normalising has magnified
        basis.directions.push_back({&v, k});
    }
}

template <class T>
Offset NullSpace<T>::dimension() const {
    return constants_.count() + std::ssize(right_.given.empty() ? left_.directions : right_.directions);
}

template <class T>
Inconsistency NullSpace<T>::remove(Side side, const Basis& basis, Vector<T>& v) {
    rows_.require(v.partition(), "the vector to project", "rows of the null space");
    Removal removal = constants_.remove(side, v);
    Inconsistency result;
    if (removal.largest > 0) {
        result.region = fmt::format("the region of {} row{} that contains row {}", removal.rows,
                                    removal.rows == 1 ? "" : "s", rows_.index_at(removal.first_row));
    }
    for (const Direction& direction : basis.directions) {
        const double length = take_out(*direction.vector, v);
        removal.norm = removal.norm + Norm::of(length);
        if (length > removal.largest) {
            removal.largest = length;
            result.region = fmt::format("{}null vector {}", left_.given.empty() ? "" : "left ", direction.number);
        }
    }
    result.norm = removal.norm.value();
    return result;
}

template <class T>
Inconsistency NullSpace<T>::project_onto_range(Vector<T>& b) {
    return remove(Side::left, left_, b);
}

template <class T>
void NullSpace<T>::remove_from(Vector<T>& x) {
    remove(Side::right, right_, x);
}

#define INSTANTIATE(T) template class NullSpace<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
