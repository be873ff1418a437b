// Takes the values of other ranks' rows to their owners.
#pragma once

#include <halosolve/distribution/assembly.hpp>

namespace halosolve {

template <class T>
class MigratingValues {
public:
    // Allocates, and does not communicate. The migration outlives it.
    MigratingValues(Context context, const Migration& migration);

    // From the given values, in either memory, to the values that arrive, on the device. Collective; no allocation.
    const T* move(const T* given);

private:
    Context context_;
    const std::vector<Origin>& leaving_;
    Buffer<Origin> leaving_on_gpu_;
    std::vector<T> picked_on_host_;  // on their way from the host's array to a GPU
    Shipment<T> shipment_;
};

}  // namespace halosolve
