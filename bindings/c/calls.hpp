// What every function of the C interface does around its work.
#pragma once

#include <halosolve/distribution/context.hpp>
#include <halosolve/halosolve.h>
#include <halosolve/storage/current_gpu.hpp>
#include <halosolve/storage/fail.hpp>

struct halosolve_context {
    halosolve::Context context;
};

namespace halosolve::c {

// Keeps the message for halosolve_error_message(), and returns the code.
int failed(int code, std::string_view message) noexcept;
// The same for the exception that is being handled.
int failed() noexcept;

// Runs `work`, which returns a code or nothing, and turns an exception into a code.
template <class Work>
int guarded(Work work) noexcept {
    try {
        if constexpr (std::is_void_v<decltype(work())>) {
            work();
            return HALOSOLVE_OK;
        } else {
            return work();
        }
    } catch (...) {
        return failed();
    }
}

template <class Handle>
Handle& required(Handle* handle, const char* name) {
    if (!handle) bad_input("{} is null", name);
    return *handle;
}

void require_same_everywhere(const Communicator& communicator, int value, const char* name);

// Runs work(*handle) with the handle's GPU current.
template <class Handle, class Work>
int call_on(Handle* handle, const char* name, Work work) noexcept {
    return guarded([&] {
        const CurrentGpu current(required(handle, name).context.stream().device());
        return work(*handle);
    });
}

// The default stream, on which memory may be released, is that of the current GPU.
template <class Handle>
void destroy(Handle* handle) noexcept {
    if (handle) call_on(handle, "", [](Handle& doomed) { delete &doomed; });
}

}  // namespace halosolve::c
