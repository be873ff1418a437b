#include <fmt/args.h>

#include <halosolve/storage/fail.hpp>

namespace halosolve {

void fail(Cause cause, bool collective, std::string_view message, std::initializer_list<MessagePart> parts) {
    fmt::dynamic_format_arg_store<fmt::format_context> arguments;
    for (const MessagePart& part : parts) std::visit([&](auto value) { arguments.push_back(value); }, part.value);
    throw Error(cause, fmt::vformat(message, arguments), collective);
}

}  // namespace halosolve
