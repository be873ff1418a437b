#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <vector>

#include <omp.h>
#include <sched.h>

#include <halosolve/distribution/placement.hpp>
#include <halosolve/storage/bits.hpp>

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

Sight look_at_gpus() {
    Sight sight{gpu_count(), 0};
    for (int ordinal = 0; ordinal < sight.gpus; ++ordinal) {
        for (const std::uint64_t word : gpu_uuid(ordinal)) sight.fingerprint = hash(sight.fingerprint ^ word);
    }
    return sight;
}

// As Open MPI, MPICH and Slurm tell it.
LocalRank launcher_rank() {
    for (const auto& [rank, ranks] : {std::pair("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"),
                                      std::pair("MPI_LOCALRANKID", "MPI_LOCALNRANKS")}) {
        if (std::getenv(rank) && std::getenv(ranks))
            return {std::atoi(std::getenv(rank)), std::atoi(std::getenv(ranks))};
    }
    const char* slurm = std::getenv("SLURM_LOCALID");
    return {slurm ? std::atoi(slurm) : -1, 0};
}

}  // namespace

int choose_gpu(std::span<const Sight> node, int rank, LocalRank launcher) {
    const auto sees_the_same = [&](Sight sight) { return sight.fingerprint == node[rank].fingerprint; };
    LocalRank place{static_cast<int>(std::count_if(node.begin(), node.begin() + rank, sees_the_same)),
                    static_cast<int>(std::count_if(node.begin(), node.end(), sees_the_same))};
    if (place.ranks == std::ssize(node) && node[rank].gpus > 0) {
        if (launcher.ranks == 0 && launcher.rank >= 0 && launcher.rank != rank) return launcher.rank % node[rank].gpus;
        if (launcher.ranks > place.ranks) place = launcher;
    }
    return place.ranks <= node[rank].gpus ? place.rank : place.rank * node[rank].gpus / place.ranks;
}

int place_on_gpu(const Communicator& node, bool wants_one) {
    const std::vector<Sight> sights = node.all_gather(wants_one ? look_at_gpus() : Sight{});
    if (wants_one && has_current_gpu()) return Device::current_gpu().ordinal;
    return choose_gpu(sights, node.rank(), launcher_rank());
}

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

}  // namespace halosolve
