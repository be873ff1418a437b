#include <array>

#include "calls.hpp"

using namespace halosolve;
using namespace halosolve::c;

namespace {

// make() returns the context.
template <class Make>
int create(halosolve_context** context, Make make) {
    return guarded([&] {
        required(context, "the place for the context") = nullptr;
        *context = new halosolve_context{make()};
    });
}

DeviceChoice choice_of(int device) {
    if (device == HALOSOLVE_AUTO) return DeviceChoice::automatic;
    if (device == HALOSOLVE_CPU) return DeviceChoice::cpu;
    if (device == HALOSOLVE_GPU) return DeviceChoice::gpu;
    if (device == HALOSOLVE_MIXED) return DeviceChoice::mixed;
    bad_input("the device is HALOSOLVE_AUTO, HALOSOLVE_CPU, HALOSOLVE_GPU or HALOSOLVE_MIXED, not {}", device);
}

Context on_device(MPI_Comm comm, int device) {
    return Context(comm, Communicator(comm).agree([&] { return choice_of(device); }));
}

Context on_stream(MPI_Comm comm, int gpu, void* stream) {
    const CurrentGpu current(
        Communicator(comm).agree([&] { return gpu == -1 ? Device::current_gpu() : Device::gpu(gpu); }));
    return {comm, static_cast<CudaStream>(stream)};
}

MPI_Comm from_fortran(const MPI_Fint* comm) {
    if (!comm) return MPI_COMM_SELF;
    int started = 0, ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended) bad_input("a communicator was given, but MPI is not running");
    MPI_Comm converted = MPI_Comm_f2c(*comm);
    if (!converted) bad_input("{} is not the handle of a communicator", *comm);
    return converted;
}

}  // namespace

int halosolve_context_create(MPI_Comm comm, int device, halosolve_context** context) {
    return create(context, [&] { return on_device(comm, device); });
}

int halosolve_context_create_on_stream(MPI_Comm comm, int gpu, void* stream, halosolve_context** context) {
    return create(context, [&] { return on_stream(comm, gpu, stream); });
}

int halosolve_context_create_f(const MPI_Fint* comm, int device, halosolve_context** context) {
    return create(context, [&] { return on_device(from_fortran(comm), device); });
}

int halosolve_context_create_on_stream_f(const MPI_Fint* comm, int gpu, void* stream, halosolve_context** context) {
    return create(context, [&] { return on_stream(from_fortran(comm), gpu, stream); });
}

void halosolve_context_destroy(halosolve_context* context) { destroy(context); }

int halosolve_context_gpu(const halosolve_context* context) {
    return context && context->context.stream().on_gpu() ? context->context.stream().device().ordinal : -1;
}

int halosolve_context_agree(const halosolve_context* context, const char* problem, int right_hand_sides) {
    return guarded([&] {
        const Communicator& communicator = required(context, "the context").context.communicator();
        communicator.agree([&] {
            if (problem) bad_input("{}", problem);
        });
        require_same_everywhere(communicator, right_hand_sides, "the number of right-hand sides");
    });
}

int halosolve_context_wait_for(const halosolve_context* context, void* stream) {
    return guarded([&] {
        const Stream& ours = required(context, "the context").context.stream();
        if (stream != ours.native()) CurrentGpu(ours.device()).wait_for(static_cast<CudaStream>(stream));
    });
}

int halosolve_gpu_count() { return gpu_count(); }

const char* halosolve_version() { return HALOSOLVE_VERSION; }

const char* halosolve_mpi_version() {
    static const auto version = [] {
        std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
        int length = 0;
        MPI_Get_library_version(text.data(), &length);
        return text;
    }();
    return version.data();
}
