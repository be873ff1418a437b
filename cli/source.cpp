#include "source.hpp"

#include <fmt/core.h>

#include <halosolve/io/gallery.hpp>

#include "read_flags.hpp"

namespace halosolve::cli {
namespace {

constexpr std::string_view gallery_prefix = "gallery:";

template <class T>
std::vector<T> as_scalars(std::vector<double> reals) {
    if constexpr (is_complex<T>)
        return {reals.begin(), reals.end()};
    else
        return reals;
}

template <class T>
System<T> from_gallery(const Context& context, std::string_view name, bool with_b) {
    GalleryProblem problem = gallery_problem(context, name);
    std::vector<Vector<double>> coordinates = coordinates_of(problem);
    return context.communicator().agree([&] {
        HostRows<T> rows{std::move(problem.entries.offsets), std::move(problem.entries.columns),
                         as_scalars<T>(std::move(problem.entries.values))};
        System<T> system{{problem.rows, problem.rows, std::move(rows)}, {}, {}};
        system.extras.coordinates = std::move(coordinates);
        if (with_b) system.b.emplace(problem.rows, as_scalars<T>(std::move(problem.b)));
        return system;
    });
}

}  // namespace

void add_source_flags(std::vector<Flag>& flags, SourceFlags& target, const std::string& positional) {
    flags.push_back(
        text_flag(positional, "FILE",
                  "An HDF5, MATLAB, Matrix Market, PETSc or hypre file, or a problem such as gallery:diffusion:64",
                  target.matrix));
    flags.push_back(text_flag("--object", "PATH", "Which object of the file: a path, or #k in PETSc's", target.object));
    add_read_flags(flags, target.read);
    if (!target.with_vectors) return;
    flags.push_back(text_flag("--rhs", "FILE", "b, in place of the matrix file's own", target.rhs));
    flags.push_back(text_flag("--x0", "FILE", "The first guess, in place of the matrix file's own", target.x0));
    flags.push_back(text_flag("--coordinates", "FILE",
                              "A row of x, y and any z for each node, from which amg makes rigid-body modes",
                              target.coordinates));
}

Flag format_flag(Format& target) {
    return choice_flag<Format>(
        "--format", "How each rank stores its rows",
        {{"auto", Format::automatic}, {"csr", Format::csr}, {"ell", Format::ell}, {"sliced", Format::sliced}}, target);
}

Source::Source(Context context, const SourceFlags& flags)
    : context_(std::move(context)),
      label_(flags.matrix),
      with_vectors_(flags.with_vectors),
      progress_(std::make_shared<std::weak_ptr<ProgressLine>>()) {
    ReadOptions options = flags.read;
    options.progress = [progress = progress_](double share) {
        if (const auto shown = progress->lock()) shown->show_share("reading", share);
    };
    if (!flags.matrix.starts_with(gallery_prefix)) {
        const StoredSystem& stored = stored_.emplace(find_system(context_, flags.matrix, flags.object, options));
        label_ = stored.A.label();
        A_ = stored.A;
        if (with_vectors_) {
            b_ = stored.b;
            x0_ = stored.x0;
            dump_ = Dump::of(context_, stored.A);
        }
    } else if (!flags.object.empty()) {
        throw Error(Cause::input, label_ + ": --object is for files, and this is a gallery problem", true);
    }
    if (!flags.rhs.empty()) b_ = find_vector(context_, flags.rhs, {}, VectorRole::rhs, options);
    if (!flags.x0.empty()) x0_ = find_vector(context_, flags.x0, {}, VectorRole::guess, options);
    if (!flags.coordinates.empty()) coordinates_ = find_table(context_, flags.coordinates, {}, options);
}

std::vector<std::filesystem::path> Source::files() const {
    std::vector<std::filesystem::path> files;
    for (const auto* object : {&A_, &b_, &x0_, &coordinates_}) {
        if (*object) files.insert(files.end(), (*object)->files.begin(), (*object)->files.end());
    }
    return files;
}

std::string Source::rhs_origin() const { return b_ ? "file" : A_ ? "" : "gallery"; }

bool Source::complex() const { return (A_ && A_->complex) || (b_ && b_->complex) || (x0_ && x0_->complex); }

template <class T>
System<T> Source::load() const {
    const auto progress = std::make_shared<ProgressLine>(context_);
    *progress_ = progress;
    System<T> system = A_ ? System<T>{dump_ ? dump_->read_entries<T>() : read_entries<T>(context_, *A_), {}, {}}
                          : from_gallery<T>(context_, label_.substr(gallery_prefix.size()), with_vectors_ && !b_);
    if (b_) system.b = read_vector<T>(system.entries.rows(), *b_);
    if (x0_) system.x0 = read_vector<T>(system.entries.columns(), *x0_);
    if (dump_) system.extras = dump_->read_extras<T>(system.entries.rows());
    if (coordinates_)
        system.extras.coordinates = read_columns<double>(equal_rows(context_, *coordinates_), *coordinates_);
    return system;
}

template <class T>
std::string Source::describe(const Matrix<T>& A, Record& record) const {
    const Offset nonzeros = A.nonzeros();
    record.add({{"matrix", label_},
                {"rows", A.rows().size()},
                {"columns", A.columns().size()},
                {"nonzeros", nonzeros},
                {"complex", complex()}});
    return fmt::format("{}: {} x {}, {}, {}\n", printable(label_), A.rows().size(), A.columns().size(),
                       counted(nonzeros, "nonzero"), complex() ? "complex" : "real");
}

#define INSTANTIATE(T)                          \
    template System<T> Source::load<T>() const; \
    template std::string Source::describe<T>(const Matrix<T>&, Record&) const;
HALOSOLVE_FOR_DOUBLES(INSTANTIATE)

}  // namespace halosolve::cli
