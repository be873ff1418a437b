// What the library throws. Numerical trouble is never thrown: it is a status in the solver's report.
#pragma once

#include <stdexcept>
#include <string>

namespace halosolve {

enum class Cause {
    input,  // a bad argument, option or file
    system  // out of memory, a full disk, a failed CUDA call
};

class Error : public std::runtime_error {
public:
    Error(Cause cause, const std::string& message, bool collective = false)
        : std::runtime_error(message), cause_(cause), collective_(collective) {}

    Cause cause() const { return cause_; }
    // Every rank has thrown this same error, so the program can go on or end in step.
    bool collective() const { return collective_; }

private:
    Cause cause_;
    bool collective_;
};

}  // namespace halosolve
