// The launchers over a distributed matrix. Their steps are those of kernels/row_steps.hpp.
#pragma once

#include <halosolve/distribution/matrix.hpp>
#include <halosolve/kernels/row_steps.hpp>
#include <halosolve/kernels/rows.hpp>

namespace halosolve::inline HALOSOLVE_LAUNCHERS {

// Runs a step over the rows of A x, the local part while the halo of x travels. What the step measures is summed over
// all ranks; see kernels/functor.hpp.
template <class T, class Step>
auto multiply_rows(const Matrix<T>& A, const Vector<T>& x, const Step& step) {
    using Sum = SumOf<LocalStep<Step>, Index, T>;
    const bool has_halo = is_nothing<Sum> ? A.halo().rows() > 0 : A.context().ranks() > 1;
    return sum_launches<Sum>(x.stream(), &A.rows().team(), step, has_halo ? 2 : 1, [&](Sum* mailbox) {
        A.exchange().start(x);
        queue_product(A.local().view(), x.data(), LocalStep<Step>{step, A.halo_rows().view()}, mailbox);
        const ConstView<T>& halo = A.exchange().finish();
        if (!has_halo) return;
        queue_product(A.halo().view(), halo.data(), HaloStep<Step>{step, A.halo_rows().list.data()},
                      mailbox ? mailbox + 1 : nullptr);
    });
}

// Runs a step over sums of terms along the rows, with a term for each part; see reduce_rows() in kernels/rows.hpp.
template <class T, class Term, class Step>
void reduce_rows(const Matrix<T>& A, const Term& local_term, const Term& halo_term, const Step& step) {
    reduce_rows(A.local().view(), local_term, step);
    reduce_rows(A.halo().view(), halo_term, HaloStep<Step>{step, A.halo_rows().list.data()});
}

}  // namespace halosolve::inline HALOSOLVE_LAUNCHERS
