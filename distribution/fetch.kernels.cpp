#include <halosolve/distribution/fetch.hpp>
#include <halosolve/kernels/for_each.hpp>

namespace halosolve {
namespace {

template <class T>
struct PickByCode {
    Ghosted<T> array;
    const Index* codes;
    T* picked;
    HALOSOLVE_HD void operator()(Offset k) const { picked[k] = array[codes[k]]; }
};

}  // namespace

template <class T>
Fetch<T>::Fetch(const Partition& owners, const ConstView<GlobalIndex>& positions)
    : exchange_(owners.context().communicator().agree([&] {
          Numbering numbering = Numbering::of(owners, positions);
          codes_ = numbering.encode(positions);
          return numbering;
      })) {}

template <class T>
void Fetch<T>::apply(const ConstView<T>& owned, const View<T>& picked) {
    const Ghosted<T> array = exchange_.fetch(owned);
    for_each(codes_.stream(), codes_.size(), PickByCode<T>{array, codes_.data(), picked.data()});
}

#define INSTANTIATE(T) template class Fetch<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
INSTANTIATE(GlobalIndex)

}  // namespace halosolve
