#include <halosolve/distribution/given_array.hpp>
#include <halosolve/distribution/migrating_values.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

template <class T>
MigratingValues<T>::MigratingValues(Context context, const Migration& migration)
    : context_(std::move(context)), leaving_(migration.leaving), shipment_(context_.stream(), migration.route) {
    if (context_.stream().on_gpu() && !leaving_.empty()) leaving_on_gpu_ = Buffer<Origin>(context_.stream(), leaving_);
}

template <class T>
const T* MigratingValues<T>::move(const T* given) {
    if (!leaving_.empty()) {
        // Both devices can write the outgoing array.
        const Stream& home = home_of(context_, given);
        const Origin* positions = home.on_gpu() ? leaving_on_gpu_.data() : leaving_.data();
        for_each(home, std::ssize(leaving_), Pick<T>{given, positions, shipment_.outgoing().data()});
    }
    shipment_.start();
    return shipment_.finish().data();
}

#define INSTANTIATE(T) template class MigratingValues<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
