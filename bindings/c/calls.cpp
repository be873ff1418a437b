#include "calls.hpp"

#include <algorithm>
#include <new>

namespace halosolve::c {
namespace {

// Of fixed size, since it must also report that memory has run out.
thread_local char last_message[4096];

}  // namespace

int failed(int code, std::string_view message) noexcept {
    last_message[message.copy(last_message, sizeof(last_message) - 1)] = '\0';
    return code;
}

int failed() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return failed(error.cause() == Cause::input ? HALOSOLVE_BAD_INPUT : HALOSOLVE_FAILURE, error.what());
    } catch (const std::bad_alloc&) {
        return failed(HALOSOLVE_FAILURE, "out of host memory");
    } catch (const std::exception& error) {
        return failed(HALOSOLVE_FAILURE, error.what());
    } catch (...) {
        return failed(HALOSOLVE_FAILURE, "a callback threw an exception of an unknown type");
    }
}

void require_same_everywhere(const Communicator& communicator, int value, const char* name) {
    const std::vector<int> all = communicator.all_gather(value);
    if (std::ranges::count(all, all[0]) < std::ssize(all)) bad_input_everywhere("the ranks differ in {}", name);
}

}  // namespace halosolve::c

const char* halosolve_error_message() { return halosolve::c::last_message; }
