// Solves a copy of the system in another place, and brings x and the report back.
#pragma once

#include <halosolve/distribution/relocation.hpp>
#include <halosolve/solvers/driver.hpp>

namespace halosolve {

template <class T>
struct Move {
    std::function<std::unique_ptr<Relocation<T>>()> relocate;
    // Makes what solves there.
    std::function<std::unique_ptr<Driver<T>>(const Matrix<T>&, CheckedExtras<T>)> drive;
    // Says in a report that this was done.
    std::function<void(Report&)> note;
    bool to_leaders = false;  // the other ranks of each group then wait, and call their monitors
};

// Collective. The functions are used only in this call, but for note().
template <class T>
std::unique_ptr<Driver<T>> make_relocated(const Context& context, const Options& options,
                                          const CheckedExtras<T>& extras, const Move<T>& move);

}  // namespace halosolve
