#include <halosolve/distribution/assembly.hpp>
#include <halosolve/kernels/levels.hpp>
#include <halosolve/solvers/preconditioners/matching.hpp>
#include <halosolve/solvers/preconditioners/triangular.hpp>

namespace halosolve {
namespace {

// The natural order takes fewer iterations, and a step for each level. `auto` keeps it for small blocks, whose levels
// are cheap in all, and where levels are wide enough to fill a GPU.
LevelSchedule choose_schedule(const RowGraph& graph, Index rows, const std::string& ordering) {
    constexpr Index small_block = 1 << 17, levels_when_small = 1 << 13, wide_level = 1 << 15;
    std::optional<LevelSchedule> natural;
    if (ordering == "natural") natural = graph.natural(rows);
    if (ordering == "auto") natural = graph.natural(rows <= small_block ? levels_when_small : rows / wide_level);
    return natural ? std::move(*natural) : graph.colors();
}

// Renumbers the pattern's rows by a matching, and returns the old number of each.
std::vector<Index> permute_rows(Coordinates& pattern, const std::vector<double>& magnitudes) {
    const Groups groups = group_by(pattern.rows, pattern.size, pattern.columns.data());
    std::vector<double> grouped;
    for (const Origin e : groups.origins.to_host()) grouped.push_back(magnitudes[e]);
    std::vector<Index> old_rows = match_rows(groups.offsets.to_host(), groups.indices.to_host(), grouped);

    std::vector<Index> new_rows(pattern.size + 1, pattern.size), rows = pattern.rows.to_host();
    for (Index i = 0; i < pattern.size; ++i) new_rows[old_rows[i]] = i;
    for (Index& row : rows) row = new_rows[row];
    pattern.rows.upload(rows);
    return old_rows;
}

template <class T>
std::vector<double> entry_magnitudes(const Subdomain<T>& block, Offset entries) {
    const Stream& stream = block.matrix().context().stream();
    Buffer<T> values(stream, entries);
    block.copy_values(number_entries(stream, entries).data(), values.data());
    std::vector<double> magnitudes;
    for (const T value : values.to_host()) magnitudes.push_back(magnitude(value));
    return magnitudes;
}

template <class T>
struct MirrorEntry {
    const Origin* mirrors;
    const T* lower;
    T* upper;

    HALOSOLVE_HD void operator()(Offset e) const { upper[e] = conjugate(lower[mirrors[e]]); }
};

// (D + L) y = r, row p. With z, that is the result.
template <class T>
struct Forward {
    const T *inverse, *r;
    const Index *sources, *targets;
    T *y, *z;

    HALOSOLVE_HD void operator()(Index p, T sum) const {
        const T value = inverse[p] * ((r ? r[sources[p]] : y[p]) - sum);
        y[p] = value;
        if (z) z[targets[p]] = value;
    }
};

// (D + U) x = D y, or |D| y, row p. x takes the place of y.
template <class T>
struct Backward {
    const T* inverse;
    const Index* targets;
    bool definite;
    Real<T> weight;
    T *y, *z;

    HALOSOLVE_HD void operator()(Index p, T sum) const {
        const T x = (definite && real_part(inverse[p]) < 0 ? -y[p] : y[p]) - inverse[p] * sum;
        y[p] = x;
        if (z) z[targets[p]] = weight * x;
    }
};

}  // namespace

template <class T>
TriangularPreconditioner<T>::TriangularPreconditioner(const Matrix<T>& A, TriangularForm form)
    : TriangularPreconditioner(A, std::move(form), {}) {}

template <class T>
TriangularPreconditioner<T>::TriangularPreconditioner(const Matrix<T>& A, TriangularForm form, Coordinates entries)
    : form_(std::move(form)), block_(A, form_.overlap, entries) {
    if (form_.match) block_.fetch_values();
    form_.match = form_.match && entries.size > 0;
    context().communicator().agree([&] {
        const Stream& stream = context().stream();
        std::vector<Index> old_rows;
        if (form_.match) old_rows = permute_rows(entries, entry_magnitudes(block_, entries.rows.size()));
        LevelSchedule levels = choose_schedule(RowGraph(entries, A.rows().first()), entries.size, form_.ordering);
        pattern_.emplace(entries, std::move(levels), form_.upper);
        if (form_.match) {
            std::vector<Index> rows = schedule().order.to_host();
            for (Index& row : rows) row = old_rows[row];
            matched_rows_ = Buffer<Index>(stream, rows);
        }
        values_ = Buffer<T>(stream, pattern_->values());
        work_ = Buffer<T>(stream, size());
    });
}

template <class T>
GlobalIndex TriangularPreconditioner<T>::global_row(Offset position) const {
    return block_.global_row(sources().at(position));
}

template <class T>
Triangles<T> TriangularPreconditioner<T>::triangles() {
    const TriangularPattern& p = *pattern_;
    return {{p.lower.offsets.data(), p.lower.indices.data(), values_.data() + p.lower_begin()},
            {p.upper.offsets.data(), p.upper.indices.data(), values_.data() + p.upper_begin()},
            values_.data()};
}

template <class T>
Triangles<T> TriangularPreconditioner<T>::load() {
    context().stream().zero(values_.data(), size() * Offset{sizeof(T)});  // for missing diagonals
    block_.copy_values(pattern_->places.data(), values_.data());
    mirror();
    return triangles();
}

template <class T>
void TriangularPreconditioner<T>::mirror() {
    const Triangles<T> M = triangles();
    for_each(context().stream(), pattern_->mirrors.size(),
             MirrorEntry<T>{pattern_->mirrors.data(), M.lower.values, M.upper.values});
}

template <class T>
void TriangularPreconditioner<T>::solve(const T* r, T* z) {
    const Triangles<T> M = triangles();
    const bool both_ways = form_.upper != UpperPart::none;
    const Index* targets = schedule().order.data();
    T* y = work_.data();
    multiply_levels(schedule(), Direction::forward, M.lower, pattern_->lower.indices.size(), y,
                    Forward<T>{M.diagonal, r, sources().data(), targets, y, both_ways ? nullptr : z});
    if (!both_ways) return;
    multiply_levels(schedule(), Direction::backward, M.upper, pattern_->upper.indices.size(), y,
                    Backward<T>{M.diagonal, targets, form_.definite, static_cast<Real<T>>(form_.weight), y, z});
}

template <class T>
void TriangularPreconditioner<T>::apply(const Vector<T>& r, Vector<T>& z) {
    block_.apply(r, z, form_.definite, [this](const T* block_r, T* block_z) { solve(block_r, block_z); });
}

#define INSTANTIATE(T) template class TriangularPreconditioner<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
