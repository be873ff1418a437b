// Owners of CUDA's handles. For code that is built with CUDA only.
#pragma once

#include <memory>
#include <type_traits>

#include <halosolve/storage/cuda_check.hpp>

namespace halosolve {

// Destruction ignores the status: the runtime may be gone by the time a static object ends.
template <auto Destroy>
struct Destroyer {
    void operator()(auto* handle) const { Destroy(handle); }
};
template <class Handle, cudaError_t (*Destroy)(Handle)>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;
using OwnedEvent = Owned<cudaEvent_t, cudaEventDestroy>;

inline OwnedEvent make_event() {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    return OwnedEvent(event);
}

}  // namespace halosolve
