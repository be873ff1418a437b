#include <halosolve/halo/exchange.hpp>
#include <halosolve/kernels/elementwise.hpp>

namespace halosolve {
namespace {

template <class T>
struct PackBoundary {
    const T* owned;
    Offset stride;
    HALOSOLVE_HD void operator()(Index i, T& value) const { value = owned[i * stride]; }
};

}  // namespace

HaloPlan::HaloPlan(const Communicator& communicator, const Stream& stream, std::vector<Neighbor> owners,
                   const std::vector<Index>& offsets)
    : route_(Route(communicator, std::move(owners)).reversed()) {
    auto asked = communicator.agree([&] { return std::vector<Index>(route_.sent()); });
    route_.reversed().move(offsets.data(), asked.data());
    communicator.agree([&] { boundary_ = asked.empty() ? Buffer<Index>(stream, 0) : Buffer<Index>(stream, asked); });
}

template <class T>
HaloExchange<T>::HaloExchange(std::shared_ptr<const HaloPlan> plan)
    : plan_(std::move(plan)), packed_(plan_->boundary().stream()) {
    const Stream& stream = plan_->boundary().stream();
    outgoing_ = Buffer<T>(stream, plan_->route().sent(), Memory::staging);
    halo_ = Buffer<T>(stream, plan_->route().received());
    if (stream.on_gpu()) incoming_ = Buffer<T>(stream, halo_.size(), Memory::staging);
}

template <class T>
void HaloExchange<T>::start(const ConstView<T>& owned) {
    if (outgoing_.empty() && halo_.empty()) return;
    elementwise(PackBoundary<T>{owned.data(), owned.stride()}, in(plan_->boundary()), out(outgoing_));
    packed_.record();
    if (!halo_.stream().on_gpu()) plan_->route().start(outgoing_.data(), halo_.data(), transfer_);
}

template <class T>
const ConstView<T>& HaloExchange<T>::finish() {
    if (outgoing_.empty() && halo_.empty()) return halo_;
    const Stream& stream = halo_.stream();
    if (stream.on_gpu()) {
        // Once the values are packed, the kernels that read the previous halo have ended too.
        packed_.wait();
        plan_->route().start(outgoing_.data(), incoming_.data(), transfer_);
    }
    transfer_.wait();
    stream.copy_beside(halo_.data(), incoming_.data(), incoming_.bytes());
    return halo_;
}

#define INSTANTIATE(T) template class HaloExchange<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
