// The vectors of Extras, owned.
#pragma once

#include <halosolve/solvers/solver.hpp>

namespace halosolve {

template <class T>
struct KeptExtras {
    std::vector<Vector<T>> null_space, left_null_space, near_null_space;
    std::vector<Vector<Real<T>>> coordinates;

    // Calls visit(name, list here, list there) for each kind of vector.
    template <class Mine, class Theirs, class Visit>
    static void for_each_kind(Mine& mine, Theirs& theirs, Visit visit) {
        visit("null_space", mine.null_space, theirs.null_space);
        visit("left_null_space", mine.left_null_space, theirs.left_null_space);
        visit("near_null_space", mine.near_null_space, theirs.near_null_space);
        visit("coordinates", mine.coordinates, theirs.coordinates);
    }

    operator Extras<T>() const {
        Extras<T> extras;
        for_each_kind(*this, extras, [](const char* /*name*/, const auto& vectors, auto& pointers) {
            for (const auto& vector : vectors) pointers.push_back(&vector);
        });
        return extras;
    }
};

}  // namespace halosolve
