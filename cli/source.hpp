// The MATRIX argument: a file or a gallery problem, with the vectors that go with it.
#pragma once

#include <optional>

#include <halosolve/distribution/block_size.hpp>
#include <halosolve/distribution/partitioners.hpp>
#include <halosolve/distribution/redistribution.hpp>
#include <halosolve/io/read.hpp>
#include <halosolve/replay/dump.hpp>
#include <halosolve/storage/scalar.hpp>

#include "flags.hpp"
#include "progress_line.hpp"
#include "record.hpp"

namespace halosolve::cli {

struct SourceFlags {
    std::string matrix, object, rhs, x0, coordinates;
    ReadOptions read;
    bool with_vectors = false;  // without, b and x0 are neither offered as flags nor read
};

void add_source_flags(std::vector<Flag>& flags, SourceFlags& target, const std::string& positional = "MATRIX");
Flag format_flag(Format& target);

template <class T>
struct System {
    MatrixEntries<T> entries;  // on the host; see upload() and assemble()
    std::optional<Vector<T>> b, x0;
    KeptExtras<T> extras{};
};

// A copy of A as the option partition spreads it, if there is one to make. Collective.
template <class T>
std::optional<Matrix<T>> partitioned(const Matrix<T>& A, const Options& options) {
    if (options.partition == "given" || A.context().ranks() == 1) return std::nullopt;
    const Partition rows = partition_rows(A, options.partition, rows_kept_together(A, options.block_size));
    return redistributed(A, rows, A.rows().size() == A.columns().size() ? rows : A.columns());
}

// One solve needs no data for refreshes.
inline Options for_one_solve(Options options) {
    options.reuse = "rebuild";
    return options;
}

// What the flags lead to, found from headers alone. Making one, and load(), are collective.
class Source {
public:
    Source(Context context, const SourceFlags& flags);

    const std::string& label() const { return label_; }
    // The matrix's, unless it is from the gallery.
    const std::optional<FileObject>& object() const { return A_; }
    // The matrix with the vectors of its own file, read or not.
    const std::optional<StoredSystem>& stored() const { return stored_; }
    // If the file is the dump of a failed solve, and is read with its vectors.
    const std::optional<Dump>& dump() const { return dump_; }
    std::vector<std::filesystem::path> files() const;
    bool has_vectors() const { return b_ || x0_; }
    // Where b is from: "file", "gallery", or "" if there is none.
    std::string rhs_origin() const;

    // Whether any of A, b and x0 is.
    bool complex() const;
    // Returns work(T{}), with T the scalar that holds them all.
    template <class Work>
    auto with_scalar(Work work) const {
        return complex() ? work(Complex<double>{}) : work(double{});
    }

    template <class T>
    System<T> load() const;
    // Assembles the entries and frees them. An error names the source.
    template <class T>
    Matrix<T> assemble(MatrixEntries<T>&& entries, Format format) const {
        Matrix<T> A = about(label_, [&] { return entries.assemble(format); });
        entries.clear();
        return A;
    }

    // Adds the matrix's name and size to the record, and returns them as a line of text.
    template <class T>
    std::string describe(const Matrix<T>& A, Record& record) const;

private:
    Context context_;
    std::string label_;
    bool with_vectors_;
    std::shared_ptr<std::weak_ptr<ProgressLine>> progress_;  // how the readers find the line that load() shows
    std::optional<StoredSystem> stored_;
    std::optional<FileObject> A_, b_, x0_, coordinates_;
    std::optional<Dump> dump_;
};

}  // namespace halosolve::cli
