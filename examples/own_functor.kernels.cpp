// A kernel of your own, written once for the CPU and the GPU: Heron's iteration for the square roots of a vector.
// Only a file with such a functor needs nvcc, and only to run it on a GPU.
//
//   mpirun -n 4 example_own_functor [cpu|gpu]
#include <cstdio>
#include <string_view>

#include <halosolve/distribution/vector.hpp>
#include <halosolve/kernels/arrays.hpp>
#include <halosolve/kernels/reductions.hpp>
#include <halosolve/kernels/updates.hpp>

using namespace halosolve;

// Gets one element of each operand, here of mixed precision. What it returns is combined over all elements and ranks.
struct HeronStep {
    HALOSOLVE_HD Max<double> operator()(float square, double& root) const {
        const double step = (square / root - root) / 2;
        root += step;
        return {magnitude(step / root)};
    }
};

int main(int argc, char** argv) {
    const std::string_view device = argc > 1 ? argv[1] : "";
    const Context context(device == "cpu"   ? DeviceChoice::cpu
                          : device == "gpu" ? DeviceChoice::gpu
                                            : DeviceChoice::automatic);

    // 1, 2, ..., n, and a first guess of 1.
    const GlobalIndex n = 100000;
    const Partition rows = Partition::equal(context, n);
    Vector<float> squares(rows), ones(rows);
    Vector<double> roots(rows);
    set_order(squares);
    fill(ones, 1);
    axpy(1, ones, squares);
    fill(roots, 1);

    int steps = 1;
    while (elementwise(HeronStep{}, in(squares), inout(roots)).value > 1e-12 && steps < 50) ++steps;

    // The library's functors combine too: roots <- 2 roots, and in the same pass ‖roots‖ and Σ squares.
    using namespace functors;
    const auto doubled = measured<Of<Nrm2, 0>, Of<Total, 1>>(Ax<double>{2});
    const auto [norm, total] = reduce(Now{}, doubled, inout(roots), in(squares));

    const double expected = 0.5 * n * (n + 1);
    const double error = std::fabs(total / expected - 1) + std::fabs(norm * norm / (4 * expected) - 1);
    if (context.rank() == 0) {
        std::printf("%d steps on the %s, error %.1e\n", steps, context.stream().device().name.c_str(), error);
    }
    return error < 1e-12 ? 0 : 1;
}
