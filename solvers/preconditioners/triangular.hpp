// Preconditioners of the form M = (D + L) D⁻¹ (D + U) on each rank's block. They differ in how they set the values.
#pragma once

#include <string>

#include <halosolve/distribution/subdomain.hpp>
#include <halosolve/kernels/triangular_pattern.hpp>
#include <halosolve/solvers/preconditioner.hpp>

namespace halosolve {

struct TriangularForm {
    std::string ordering;  // auto, natural or colors
    UpperPart upper;       // with none, M = D + L
    bool definite;         // |D| stands for the middle D, and overlaps are added
    int overlap = 0;
    bool match = false;  // rows are first permuted to put large entries on the diagonal
    double weight = 1;   // multiplies M⁻¹, if there is a U
};

template <class T>
struct Triangles {
    CsrView<T> lower, upper;
    T* diagonal;
};

template <class T>
class TriangularPreconditioner : public Preconditioner<T> {
public:
    void apply(const Vector<T>& r, Vector<T>& z) final;
    bool capturable() const final { return true; }

protected:
    // Collective.
    TriangularPreconditioner(const Matrix<T>& A, TriangularForm form);

    const Context& context() const { return block_.matrix().context(); }
    const TriangularForm& form() const { return form_; }
    const LevelSchedule& schedule() const { return pattern_->schedule; }
    Index size() const { return pattern_->size(); }
    // Of the row at a position. It waits for the device.
    GlobalIndex global_row(Offset position) const;

    // A refresh() calls fetch_values(), which is collective, and load(). It leaves D⁻¹ in place of D.
    void fetch_values() { block_.fetch_values(); }
    Triangles<T> load();
    // U <- Lᴴ, if that is the form.
    void mirror();
    // Solves with the block. `r` and `z` are in its numbering. Null stands for work(), which goes by position.
    void solve(const T* r, T* z);
    Buffer<T>& work() { return work_; }

private:
    TriangularPreconditioner(const Matrix<T>& A, TriangularForm form, Coordinates entries);
    Triangles<T> triangles();
    const Buffer<Index>& sources() const { return form_.match ? matched_rows_ : schedule().order; }

    TriangularForm form_;
    Subdomain<T> block_;
    std::optional<TriangularPattern> pattern_;
    Buffer<Index> matched_rows_;  // the row at each position, where that is not the schedule's
    Buffer<T> values_, work_;
};

}  // namespace halosolve
