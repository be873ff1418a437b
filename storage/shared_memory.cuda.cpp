// CUDA's virtual memory calls count references. With cudaIpcGetMemHandle, freeing before the others close is undefined.
#include <cstdint>

#include <halosolve/storage/bits.hpp>
#include <halosolve/storage/driver_call.hpp>
#include <halosolve/storage/shared_memory.hpp>

namespace halosolve {
namespace {

constexpr auto by_file = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;

CUmemAllocationProp properties_on(int ordinal) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.requestedHandleTypes = by_file;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = ordinal;
    return properties;
}

std::size_t in_pages(const CUmemAllocationProp& properties, Offset bytes) {
    std::size_t page = 0;
    check_driver(HALOSOLVE_DRIVER(cuMemGetAllocationGranularity)(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
                 "size shared memory");
    return round_up(bytes, static_cast<Offset>(page));
}

}  // namespace

Descriptor make_shared_on_gpu(int ordinal, Offset bytes) {
    const CUmemAllocationProp properties = properties_on(ordinal);
    CUmemGenericAllocationHandle memory = 0;
    check_driver(HALOSOLVE_DRIVER(cuMemCreate)(&memory, in_pages(properties, bytes), &properties, 0),
                 "allocate shared memory");
    int file = -1;
    const CUresult status = HALOSOLVE_DRIVER(cuMemExportToShareableHandle)(&file, memory, by_file, 0);
    HALOSOLVE_DRIVER(cuMemRelease)(memory);
    check_driver(status, "share memory");
    return Descriptor(file);
}

// NOLINTBEGIN(performance-no-int-to-ptr): the driver takes files for pointers, and gives addresses as integers
std::shared_ptr<void> map_shared_on_gpu(int ordinal, const Descriptor& file, Offset bytes) {
    const CUmemAllocationProp properties = properties_on(ordinal);
    const std::size_t size = in_pages(properties, bytes);
    CUdeviceptr address = 0;
    check_driver(HALOSOLVE_DRIVER(cuMemAddressReserve)(&address, size, 0, 0, 0), "reserve addresses");
    const std::shared_ptr<void> range(reinterpret_cast<void*>(address), [=](void* /*data*/) {
        HALOSOLVE_DRIVER(cuMemAddressFree)(address, size);
    });

    CUmemGenericAllocationHandle memory = 0;
    check_driver(HALOSOLVE_DRIVER(cuMemImportFromShareableHandle)(
                     &memory, reinterpret_cast<void*>(std::intptr_t{file.get()}), by_file),
                 "open another rank's memory");
    const CUresult status = HALOSOLVE_DRIVER(cuMemMap)(address, size, 0, memory, 0);
    HALOSOLVE_DRIVER(cuMemRelease)(memory);
    check_driver(status, "map shared memory");
    std::shared_ptr<void> mapped(range.get(), [range, address, size](void* /*data*/) {
        HALOSOLVE_DRIVER(cuMemUnmap)(address, size);
    });

    const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    check_driver(HALOSOLVE_DRIVER(cuMemSetAccess)(address, size, &access, 1), "reach another rank's GPU");
    return mapped;
}
// NOLINTEND(performance-no-int-to-ptr)

std::shared_ptr<void> pin_for_gpu(const std::shared_ptr<void>& host, Offset bytes) {
    check_cuda(cudaHostRegister(host.get(), bytes, cudaHostRegisterMapped), "pin shared memory");
    std::shared_ptr<void> pinned(host.get(), [host](void* data) { cudaHostUnregister(data); });
    void* on_gpu = nullptr;
    check_cuda(cudaHostGetDevicePointer(&on_gpu, host.get(), 0), "pin shared memory");
    if (on_gpu != host.get()) throw Error(Cause::system, "this GPU sees pinned memory at another address");
    return pinned;
}

}  // namespace halosolve
