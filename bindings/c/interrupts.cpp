#include "interrupts.hpp"

#include <atomic>
#include <csignal>
#include <mutex>

namespace halosolve::c {
namespace {

std::atomic<unsigned> interrupts{0};
std::mutex mutex;
int watches = 0;
struct sigaction theirs {};

void count_and_pass_on(int signal, siginfo_t* info, void* context) {
    ++interrupts;
    if ((theirs.sa_flags & SA_SIGINFO) != 0)
        theirs.sa_sigaction(signal, info, context);
    else
        theirs.sa_handler(signal);
}

bool they_handle_it() { return theirs.sa_handler != SIG_DFL && theirs.sa_handler != SIG_IGN; }

}  // namespace

InterruptWatch::InterruptWatch() : before_(interrupts) {
    const std::lock_guard lock(mutex);
    if (watches++ > 0) return;
    sigaction(SIGINT, nullptr, &theirs);
    if (!they_handle_it()) return;
    struct sigaction ours = theirs;
    ours.sa_flags |= SA_SIGINFO;
    ours.sa_sigaction = count_and_pass_on;
    sigaction(SIGINT, &ours, nullptr);
}

InterruptWatch::~InterruptWatch() {
    const std::lock_guard lock(mutex);
    if (--watches > 0 || !they_handle_it()) return;
    struct sigaction found {};
    sigaction(SIGINT, &theirs, &found);
    if (found.sa_sigaction != count_and_pass_on) sigaction(SIGINT, &found, nullptr);  // the program has set another
}

bool InterruptWatch::interrupted() const { return interrupts != before_; }

}  // namespace halosolve::c
