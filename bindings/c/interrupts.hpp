// Notices SIGINT during a solve, beside the program's own handler.
#pragma once

namespace halosolve::c {

// The handler is ours only while some watch exists, on any thread. A program with no handler is left to end as usual.
class InterruptWatch {
public:
    InterruptWatch();
    InterruptWatch(const InterruptWatch&) = delete;
    InterruptWatch& operator=(const InterruptWatch&) = delete;
    ~InterruptWatch();

    bool interrupted() const;

private:
    unsigned before_;
};

}  // namespace halosolve::c
