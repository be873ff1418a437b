#include <halosolve/halo/exchange.hpp>
#include <halosolve/kernels/for_each.hpp>

namespace halosolve {
namespace {

template <class T>
struct PackBoundary {
    const Index* boundary;
    const T* owned;
    Offset stride, width;
    T* outgoing;

    HALOSOLVE_HD void operator()(Offset j) const {
        outgoing[j] = owned[(width == 1 ? boundary[j] : boundary[j / width] * width + j % width) * stride];
    }
};

// The first of the terms for an entry adds them all.
template <class T>
struct AddArrivals {
    const Index* targets;
    const Origin* origins;
    Offset count;
    const T* arrived;
    T* owned;
    Offset stride;

    HALOSOLVE_HD void operator()(Offset j) const {
        const Index i = targets[j];
        if (j > 0 && targets[j - 1] == i) return;
        T sum = owned[i * stride];
        for (; j < count && targets[j] == i; ++j) sum += arrived[origins[j]];
        owned[i * stride] = sum;
    }
};

struct ListBoundary {
    const Index* boundary;
    Index* targets;
    Origin* origins;

    HALOSOLVE_HD Max<Index> operator()(Offset j) const {
        origins[j] = static_cast<Origin>(j);
        return {targets[j] = boundary[j]};
    }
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
HaloExchange<T>::HaloExchange(std::shared_ptr<const HaloPlan> plan, int width)
    : plan_(std::move(plan)), width_(width), shipment_(plan_->boundary().stream(), plan_->route().widened(width)) {}

template <class T>
void HaloExchange<T>::start(const ConstView<T>& owned) {
    const View<T> outgoing = shipment_.outgoing();
    for_each(outgoing.stream(), outgoing.size(),
             PackBoundary<T>{plan_->boundary().data(), owned.data(), owned.stride(), width_, outgoing.data()});
    shipment_.start();
}

template <class T>
ReverseExchange<T>::ReverseExchange(const HaloPlan& plan)
    : shipment_(plan.boundary().stream(), plan.route().reversed()),
      targets_(plan.boundary().stream(), plan.boundary().size()),
      origins_(targets_.stream(), targets_.size()) {
    const ListBoundary list{plan.boundary().data(), targets_.data(), origins_.data()};
    sort_pairs(targets_, origins_, for_each(targets_.stream(), targets_.size(), list).value);
}

template <class T>
void ReverseExchange<T>::finish(const View<T>& owned) {
    const T* arrived = shipment_.finish().data();
    for_each(targets_.stream(), targets_.size(),
             AddArrivals<T>{targets_.data(), origins_.data(), targets_.size(), arrived, owned.data(), owned.stride()});
}

#define INSTANTIATE(T)              \
    template class HaloExchange<T>; \
    template class ReverseExchange<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
template class HaloExchange<Index>;
INSTANTIATE(GlobalIndex)

}  // namespace halosolve
