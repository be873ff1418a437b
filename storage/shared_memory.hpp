// Memory that several processes of a node can map. It is known by a file descriptor, and lasts until the last of them
// lets go, so they need not agree on when that is.
#pragma once

#include <memory>

#include <halosolve/storage/descriptor.hpp>
#include <halosolve/storage/stream.hpp>

namespace halosolve {

// `memory` is device or staging, and staging memory starts as zeros.
Descriptor make_shared_memory(const Stream& stream, Offset bytes, Memory memory);
// Makes it usable by the stream's kernels, in this process or another, until the last copy of the result ends.
std::shared_ptr<void> map_shared_memory(const Stream& stream, const Descriptor& file, Offset bytes, Memory memory);

// The halves of those that call CUDA.
Descriptor make_shared_on_gpu(int ordinal, Offset bytes);
std::shared_ptr<void> map_shared_on_gpu(int ordinal, const Descriptor& file, Offset bytes);
std::shared_ptr<void> pin_for_gpu(const std::shared_ptr<void>& host, Offset bytes);

}  // namespace halosolve
