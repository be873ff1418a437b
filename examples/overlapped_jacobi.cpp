// The Jacobi method from the public kernels, with the halo exchange hidden behind the local one.
//
//   mpirun -n 4 example_overlapped_jacobi
#include <cstdio>
#include <utility>

#include <halosolve/halosolve.hpp>

int main() {
    using namespace halosolve;
    const Context context;

    // One implicit step of the heat equation on a ring: 4 x[i] - x[i - 1] - x[i + 1] = 2, so x = 1.
    const GlobalIndex n = 100000;
    const Partition rows = Partition::equal(context, n);
    HostRows<double> mine;
    for (GlobalIndex i = rows.first(); i < rows.last(); ++i) {
        mine.columns.insert(mine.columns.end(), {(i + n - 1) % n, i, (i + 1) % n});
        mine.values.insert(mine.values.end(), {-1, 4, -1});
        mine.offsets.push_back(std::ssize(mine.values));
    }
    const Matrix<double> A(rows, mine);
    Vector<double> d(rows), b(rows), old(rows), u(rows);
    get_diagonal(A, d);
    fill(b, 2);

    const double omega = 0.9;
    for (int step = 0; step < 40; ++step) {
        A.exchange().start(old);                   // pack the boundary values
        jacobi(A.local(), d, b, old, omega, u);    // runs while they travel
        const auto& halo = A.exchange().finish();  // the neighbours' values of `old`
        jacobi_halo(A.halo(), A.halo_rows().list, d, halo, omega, u);
        std::swap(old, u);
    }

    const double size = nrm2(b);
    multiply(-1, A, old, 1, b);
    const double residual = nrm2(b) / size;
    if (context.rank() == 0) std::printf("relative residual after 40 steps: %.2e\n", residual);
    return residual < 1e-8 ? 0 : 1;
}
