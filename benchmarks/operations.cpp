// Every public operation and type in one table, beside the device's copy bandwidth and, on a GPU, beside cuBLAS.
#include "operations.hpp"

#include <algorithm>
#include <cstring>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve::bench {
namespace {

template <class T>
void add_rows(Table& table, Offset n) {
    add_vector_rows<T>(table, n);
    add_matrix_rows<T>(table, n);
}

const std::pair<std::string, void (*)(Table&, Offset)> all_types[] = {{"float", add_rows<float>},
                                                                      {"double", add_rows<double>},
                                                                      {"cfloat", add_rows<Complex<float>>},
                                                                      {"cdouble", add_rows<Complex<double>>},
                                                                      {"int32", add_vector_rows<std::int32_t>},
                                                                      {"int64", add_vector_rows<std::int64_t>}};

// Bytes read and written by cudaMemcpyAsync, or by a memcpy in each thread.
double copy_gb_per_second(const Context& context, Offset bytes) {
    const Stream& stream = context.stream();
    Buffer<char> from(stream, bytes), to(stream, bytes);
    std::vector<char> noise(std::min<Offset>(bytes, 1 << 24));
    std::ranges::generate(
        noise, [state = 1U]() mutable { return static_cast<char>((state = state * 1664525 + 1013904223) >> 24); });
    for (Offset at = 0; at < bytes; at += std::ssize(noise)) {
        stream.copy(from.data() + at, noise.data(), std::min<Offset>(std::ssize(noise), bytes - at));
    }
    const int threads = stream.device().units;
    const auto copy = [&] {
        if (stream.on_gpu()) return stream.copy(to.data(), from.data(), bytes);
#pragma omp parallel for num_threads(threads)
        for (int part = 0; part < threads; ++part) {
            const Offset first = bytes * part / threads;
            std::memcpy(to.data() + first, from.data() + first, bytes * (part + 1) / threads - first);
        }
    };
    return 2 * static_cast<double>(bytes) / microseconds(context, copy) / 1e3;
}

int run(int argc, char** argv) {
    std::string device = "gpu", tsv;
    std::vector<std::string> operations{"*"}, types;
    std::vector<double> sizes{1e3, 1e6, 1e8};
    for (const auto& [name, add] : all_types) types.push_back(name);
    if (gpu_count() == 0) device = "cpu";

    CLI::App app("Times every public operation on one device.");
    app.add_option("--device", device)->check(CLI::IsMember({"cpu", "gpu"}))->capture_default_str();
    app.add_option("--operation", operations, "names, with wildcards: dot,'gem*'")->delimiter(',');
    app.add_option("--type", types)->delimiter(',')->check(CLI::IsMember(types));
    app.add_option("--size", sizes, "elements")->delimiter(',')->check(CLI::Range(1e2, 1e9))->capture_default_str();
    app.add_option("--tsv", tsv, "also write the table to this file");
    CLI11_PARSE(app, argc, argv);

    const Context context(device == "gpu" ? DeviceChoice::gpu : DeviceChoice::cpu);
    const Offset copied = 8 * static_cast<Offset>(std::ranges::max(sizes));
    const double copy_rate = copy_gb_per_second(context, copied);
    fmt::print("{} ({} {}): a copy of {:.3g} MB moves {:.1f} GB/s\n\n", context.stream().device().name,
               context.stream().device().units, device == "gpu" ? "multiprocessors" : "threads",
               static_cast<double>(copied) / 1e6, copy_rate);

    Table table(context, operations, copy_rate);
    for (const double size : sizes) {
        for (const auto& [name, add] : all_types) {
            if (std::ranges::count(types, name) == 0) continue;
            table.start(name, static_cast<Offset>(size));
            add(table, static_cast<Offset>(size));
        }
    }
    table.print_summary();
    if (!tsv.empty()) table.write_tsv(tsv);
    return 0;
}

}  // namespace
}  // namespace halosolve::bench

int main(int argc, char** argv) {
    try {
        return halosolve::bench::run(argc, argv);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "bench_operations: %s\n", error.what());
        return 1;
    }
}
