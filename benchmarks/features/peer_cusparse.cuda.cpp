#include "cusparse_product.hpp"
#include "peer.hpp"

namespace halosolve::bench {

void with_peer(const std::function<void(const Context&)>& work) { work(Context(MPI_COMM_SELF, DeviceChoice::gpu)); }

template <class T>
Peer make_peer(const Input<T>& input, bool /*hermitian*/, const Vector<T>& x, Vector<T>& y) {
    const auto fastest_product = [&] {
        const HostRows<T>& rows = input.entries;
        const Index n = input.rows.local_size();
        const PlainCsr<T> csr{
            n, n, {rows.offsets.begin(), rows.offsets.end()}, {rows.columns.begin(), rows.columns.end()}, rows.values};
        double best = INFINITY;
        for (const auto kernel :
             {CusparseKernel::csr_algorithm_1, CusparseKernel::csr_algorithm_2, CusparseKernel::sliced_ell}) {
            if (CusparseProduct<T>::fits(csr, kernel))
                best = std::min(best, timed(input.rows.context(), CusparseProduct<T>(csr, kernel, x, y)));
        }
        return best;
    };
    return {{"product", fastest_product}};
}

#define INSTANTIATE(T) template Peer make_peer(const Input<T>&, bool, const Vector<T>&, Vector<T>&);
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve::bench
