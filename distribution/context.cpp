#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

#include <omp.h>
#include <sched.h>

#include <halosolve/distribution/context.hpp>
#include <halosolve/kernels/profile_database.hpp>

namespace halosolve {
namespace {

// The cores that OpenMP may use. With OMP_PROC_BIND it has already tied this thread to one, so its places count too.
cpu_set_t allowed_cores() {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof(cores), &cores);
    for (int place = 0; place < omp_get_num_places(); ++place) {
        std::vector<int> ids(omp_get_place_num_procs(place));
        omp_get_place_proc_ids(place, ids.data());
        for (const int id : ids) CPU_SET(id, &cores);
    }
    return cores;
}

// A container may see all of a node's cores and be allowed the time of only a few.
double container_cores() {
    double quota = 0, period = 0;
    return std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period ? quota / period : CPU_SETSIZE;
}

// Each core is divided between the ranks that may run on it, unless the user has set the number of threads.
int fair_threads(const Communicator& node) {
    const cpu_set_t mine = allowed_cores();
    const std::vector<cpu_set_t> all = node.all_gather(mine);
    if (std::getenv("OMP_NUM_THREADS")) return omp_get_max_threads();
    double share = 0;
    for (int core = 0; core < CPU_SETSIZE; ++core) {
        if (!CPU_ISSET(core, &mine)) continue;
        const auto users =
            std::count_if(all.begin(), all.end(), [&](const cpu_set_t& set) { return CPU_ISSET(core, &set); });
        share += 1.0 / static_cast<double>(users);
    }
    return std::max(1, static_cast<int>(std::min(share, container_cores() / node.size()) + 1e-6));
}

}  // namespace

Context::Context(MPI_Comm comm, DeviceChoice choice) : communicator_(comm) {
    const Communicator node = communicator_.node();
    const int threads = fair_threads(node);
    communicator_.agree([&] {
        default_profiles(node.rank() == 0);  // one warning for each node, if its tuned file is of no use
        stream_ = host_ = Stream(Device::cpu(threads));
        if (choice == DeviceChoice::cpu) return;
        const int gpus = gpu_count();
        if (gpus > 0 || choice == DeviceChoice::gpu) stream_ = Stream(Device::gpu(node.rank() % std::max(gpus, 1)));
    });
}

Context::Context(MPI_Comm comm, CudaStream stream) : Context(comm, DeviceChoice::cpu) {
    communicator_.agree([&] { stream_ = Stream(Device::current_gpu(), stream); });
}

}  // namespace halosolve
