#include <cerrno>
#include <cstring>

#include <sys/mman.h>
#include <unistd.h>

#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/shared_memory.hpp>

namespace halosolve {

Descriptor make_shared_memory([[maybe_unused]] const Stream& stream, Offset bytes, [[maybe_unused]] Memory memory) {
#ifdef HALOSOLVE_CUDA
    if (stream.on_gpu() && memory == Memory::device) return make_shared_on_gpu(stream.device().ordinal, bytes);
#endif
    Descriptor file(memfd_create("halosolve", MFD_CLOEXEC));
    if (file.get() < 0 || ftruncate(file.get(), bytes) != 0)
        system_failure("shared memory cannot be made: {}", std::strerror(errno));
    return file;
}

std::shared_ptr<void> map_shared_memory([[maybe_unused]] const Stream& stream, const Descriptor& file, Offset bytes,
                                        [[maybe_unused]] Memory memory) {
#ifdef HALOSOLVE_CUDA
    if (stream.on_gpu() && memory == Memory::device) return map_shared_on_gpu(stream.device().ordinal, file, bytes);
#endif
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (data == MAP_FAILED) system_failure("shared memory cannot be mapped: {}", std::strerror(errno));
    std::shared_ptr<void> host(data, [bytes](void* mapped) { munmap(mapped, bytes); });
#ifdef HALOSOLVE_CUDA
    if (stream.on_gpu()) return pin_for_gpu(host, bytes);
#endif
    return host;
}

}  // namespace halosolve
