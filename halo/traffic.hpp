// What a rank has spent on the others.
#pragma once

#include <halosolve/storage/types.hpp>

namespace halosolve {

struct Traffic {
    Offset wait_ns = 0;       // idle until neighbours' data arrived
    Offset reduction_ns = 0;  // in what all ranks do as one
    Offset messages = 0, bytes = 0, reductions = 0;

    HALOSOLVE_HD Traffic operator+(const Traffic& other) const {
        return {wait_ns + other.wait_ns, reduction_ns + other.reduction_ns, messages + other.messages,
                bytes + other.bytes, reductions + other.reductions};
    }
};

}  // namespace halosolve
