// Memory that ranks of one node offer each other, so that their kernels can read and write it.
#pragma once

#include <memory>
#include <vector>

#include <halosolve/halo/communicator.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {

class Window {
public:
    // Each rank offers that many bytes, or none. Collective: if any rank cannot reach another's, all throw.
    Window(const Communicator& node, const Stream& stream, Offset bytes, Memory memory);

    template <class T>
    T* of(int rank) const {
        return static_cast<T*>(parts_[rank].get());
    }

private:
    std::vector<std::shared_ptr<void>> parts_;
};

}  // namespace halosolve
