// The table of bench_operations. Each operations_*.cpp adds its rows, one line each.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <halosolve/distribution/context.hpp>
#include <halosolve/storage/scalar.hpp>

// The statements, as work for a row. CUBLAS(...) is no work in a build without CUDA.
#define RUN(...) [&] { __VA_ARGS__; }
#ifdef HALOSOLVE_CUDA
#define CUBLAS(...) RUN(__VA_ARGS__)
#else
#define CUBLAS(...) nullptr
#endif

namespace halosolve::bench {

using Work = std::function<void()>;

// Which speed targets a row answers to.
enum class Kind { streaming, fused, dense, other };

struct Row {
    std::string name;
    Kind kind;
    double bytes;  // the fewest that must be read and written
    Work ours;
    Work cublas = nullptr;    // its twin, or the calls that it replaces
    double cublas_bytes = 0;  // what those calls move, if that differs
    std::string note = {};
};

struct Measurement {
    std::string name, type;
    Offset size;
    Kind kind;
    double microseconds, gb_per_second, share_of_copy, cublas_microseconds, promised_gain;
    std::string note;

    double gain() const { return cublas_microseconds / microseconds; }
};

class Table {
public:
    // Only rows whose name matches one of `patterns`, which may have a shell's wildcards, are measured.
    Table(const Context& context, std::vector<std::string> patterns, double copy_gb_per_second);

    const Context& context() const { return context_; }
    const Stream& stream() const { return context_.stream(); }
    // The type and size of the rows that follow.
    void start(std::string type, Offset size);
    bool wants(const std::string& name) const;
    // Measures the row and prints it. `prepare` runs before each of its two measurements.
    void add(const Row& row, const Work& prepare = nullptr);

    void print_summary() const;
    void write_tsv(const std::string& path) const;

private:
    Context context_;
    std::vector<std::string> patterns_;
    std::string type_;
    Offset size_ = 0;
    double copy_gb_per_second_;
    std::vector<Measurement> measurements_;
};

// The operations on n elements. T may be an integer.
template <class T>
void add_vector_rows(Table& table, Offset n);
// The operations on a sparse matrix of about n entries.
template <class T>
void add_matrix_rows(Table& table, Offset n);

}  // namespace halosolve::bench
