#include <halosolve/distribution/given_array.hpp>
#include <halosolve/distribution/migrating_values.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {

template <class T>
MigratingValues<T>::MigratingValues(Context context, const Migration& migration)
    : context_(std::move(context)), leaving_(migration.leaving), shipment_(context_.stream(), migration.route) {
    if (!context_.stream().on_gpu() || leaving_.empty()) return;
    leaving_on_gpu_ = Buffer<Origin>(context_.stream(), leaving_);
    picked_on_host_.resize(leaving_.size());
}

template <class T>
const T* MigratingValues<T>::move(const T* given) {
    const Stream& stream = context_.stream();
    const View<T> outgoing = shipment_.outgoing();
    if (leaving_.empty() || stream.holds(given)) {
        const Origin* positions = stream.on_gpu() ? leaving_on_gpu_.data() : leaving_.data();
        for_each(stream, outgoing.size(), Pick<T>{given, positions, outgoing.data()});
    } else {
        for_each(context_.host(), outgoing.size(), Pick<T>{given, leaving_.data(), picked_on_host_.data()});
        outgoing.upload(picked_on_host_);
    }
    shipment_.start();
    return shipment_.finish().data();
}

#define INSTANTIATE(T) template class MigratingValues<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
