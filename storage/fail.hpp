// Throws errors with messages in {fmt}'s syntax. {fmt} itself stays in fail.cpp, since nvcc cannot compile it.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

#include <halosolve/storage/error.hpp>

namespace halosolve {

struct MessagePart {
    MessagePart(std::signed_integral auto number) : value(std::int64_t{number}) {}
    MessagePart(std::unsigned_integral auto number) : value(std::uint64_t{number}) {}
    MessagePart(double number) : value(number) {}
    MessagePart(const std::convertible_to<std::string_view> auto& text) : value(std::string_view(text)) {}

    std::variant<std::int64_t, std::uint64_t, double, std::string_view> value;
};

[[noreturn]] void fail(Cause cause, bool collective, std::string_view message,
                       std::initializer_list<MessagePart> parts);

template <class... Parts>
[[noreturn]] void bad_input(std::string_view message, const Parts&... parts) {
    fail(Cause::input, false, message, {MessagePart(parts)...});
}

// For a fault that every rank has found alike.
template <class... Parts>
[[noreturn]] void bad_input_everywhere(std::string_view message, const Parts&... parts) {
    fail(Cause::input, true, message, {MessagePart(parts)...});
}

template <class... Parts>
[[noreturn]] void system_failure(std::string_view message, const Parts&... parts) {
    fail(Cause::system, false, message, {MessagePart(parts)...});
}

}  // namespace halosolve
