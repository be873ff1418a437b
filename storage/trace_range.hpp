// A named range for profilers that read NVTX. Without CUDA it is nothing.
#pragma once

namespace halosolve {

class TraceRange {
public:
    explicit TraceRange(const char* name);
    TraceRange(const TraceRange&) = delete;
    TraceRange& operator=(const TraceRange&) = delete;
    ~TraceRange();
};

}  // namespace halosolve
