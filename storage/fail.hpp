// Throws errors with formatted messages. For the library's own sources: it needs {fmt}.
#pragma once

#include <utility>

#include <fmt/core.h>

#include <halosolve/storage/error.hpp>

namespace halosolve {

template <class... Args>
[[noreturn]] void bad_input(fmt::format_string<Args...> message, Args&&... args) {
    throw Error(Cause::input, fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void system_failure(fmt::format_string<Args...> message, Args&&... args) {
    throw Error(Cause::system, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace halosolve
