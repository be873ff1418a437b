// The dump of a failed solve: a binsparse system with the solver's other inputs beside it. The option `dump` writes
// one.
#pragma once

#include <optional>

#include <halosolve/io/read.hpp>
#include <halosolve/solvers/kept_extras.hpp>

namespace halosolve {

// What a dump adds to the A, b and x0 that find_system() finds in it. All but the accessors are collective.
class Dump {
public:
    // Empty if the matrix is not that of a dump.
    static std::optional<Dump> of(const Context& context, const FileObject& matrix);

    // The solver's, without its log and dump.
    const Options& options() const { return options_; }
    // For people: how the solve ended, and what a replay cannot repeat.
    const std::string& summary() const { return summary_; }

    // On as many ranks as wrote it, spread as they were; on any other number, equally and in whole nodes.
    template <class T>
    MatrixEntries<T> read_entries() const;
    template <class T>
    KeptExtras<T> read_extras(const Partition& rows) const;

private:
    Dump(Context context, FileObject matrix) : context_(std::move(context)), matrix_(std::move(matrix)) {}
    void parse(const std::string& json);
    Partition spread(const std::vector<GlobalIndex>& sizes, GlobalIndex size, int node_size) const;

    Context context_;
    FileObject matrix_;
    Options options_;
    std::string summary_;
    std::vector<GlobalIndex> row_counts_, column_counts_;  // of each rank
    int node_size_ = 1;
};

// Where a dump keeps vector k of a kind of Extras.
inline std::string dumped_vector_name(const std::string& kind, std::size_t k) { return kind + "_" + std::to_string(k); }

}  // namespace halosolve
