#include <halosolve/storage/trace_range.hpp>

#ifdef HALOSOLVE_CUDA
#include <nvtx3/nvToolsExt.h>
#endif

namespace halosolve {

TraceRange::TraceRange([[maybe_unused]] const char* name) {
#ifdef HALOSOLVE_CUDA
    nvtxRangePushA(name);
#endif
}

TraceRange::~TraceRange() {  // NOLINT(modernize-use-equals-default)
#ifdef HALOSOLVE_CUDA
    nvtxRangePop();
#endif
}

}  // namespace halosolve
