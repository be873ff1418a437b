#include <halosolve/distribution/fetch.hpp>
#include <halosolve/kernels/blas.hpp>
#include <halosolve/kernels/elementwise.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/solvers/amg/near_null_space.hpp>
#include <halosolve/storage/block_rows.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

struct NodeOf {
    int size;
    HALOSOLVE_HD void operator()(GlobalIndex& row) const { row /= size; }
};

template <class T>
struct Spread {
    const T* vector;
    Offset count;
    double* first;
    HALOSOLVE_HD void operator()(Offset i) const { first[i * count] = vector[i]; }
};

// 1 in one unknown of each node.
template <class T>
struct Translation {
    int size, unknown;
    HALOSOLVE_HD void operator()(GlobalIndex row, T& mode) const { mode = row % size == unknown ? 1 : 0; }
};

// A turn of axis p towards axis q about the centre. A beam's or a shell's node also has it as the unknown `angle`.
template <class T>
struct Rotation {
    int size, p, q, angle;
    double center_p, center_q;

    HALOSOLVE_HD void operator()(GlobalIndex row, T along_p, T along_q, T& mode) const {
        const auto unknown = static_cast<int>(row % size);
        mode = static_cast<T>(unknown == p       ? center_q - along_q
                              : unknown == q     ? along_p - center_p
                              : unknown == angle ? 1
                                                 : 0);
    }
};

template <class T>
struct Add {
    HALOSOLVE_HD double operator()(T value) const { return value; }
};

template <class V>
void check_vectors(const Context& context, const std::vector<const V*>& vectors, const char* name) {
    const std::vector<Offset> counts = context.communicator().all_gather(std::ssize(vectors));
    if (std::count(counts.begin(), counts.end(), counts[0]) < std::ssize(counts))
        bad_input_everywhere("the ranks give different numbers of {}", name);
    context.communicator().agree([&] {
        if (std::count(vectors.begin(), vectors.end(), nullptr) > 0) bad_input("one of the {} is a null pointer", name);
    });
    for (const V* vector : vectors) {
        if (vector->partition().context() != context)
            bad_input_everywhere("the {} and the matrix belong to different contexts", name);
        if (!std::isfinite(nrm2(*vector))) bad_input_everywhere("one of the {} has a NaN or Inf", name);
    }
}

template <class T>
std::vector<Vector<T>> new_vectors(const Partition& rows, std::size_t count) {
    return rows.context().communicator().agree([&] {
        std::vector<Vector<T>> vectors;
        while (vectors.size() < count) vectors.emplace_back(rows);
        return vectors;
    });
}

template <class T>
std::vector<Vector<T>> rigid_body_modes(const Partition& rows, const std::vector<const Vector<T>*>& coordinates,
                                        int size) {
    const auto dimensions = static_cast<int>(coordinates.size());
    const int count = dimensions == 2 ? 3 : 6;
    if (size != dimensions && size != count) return {};
    Buffer<GlobalIndex> nodes = rows.context().communicator().agree([&] { return rows.indices(); });
    elementwise(NodeOf{size}, inout(nodes));
    coordinates[0]->partition().to_positions(nodes);
    Fetch<T> to_rows(coordinates[0]->partition(), nodes);
    std::vector<Vector<T>> along = new_vectors<T>(rows, dimensions), modes = new_vectors<T>(rows, count);
    double center[3]{};
    for (int axis = 0; axis < dimensions; ++axis) {
        to_rows.apply(coordinates[axis]->local(), along[axis].local());
        center[axis] = elementwise(Add<T>{}, in(along[axis])) / static_cast<double>(rows.size());
        elementwise(Translation<T>{size, axis}, index_in(modes[axis]), out(modes[axis]));
    }
    for (int k = dimensions; k < count; ++k) {
        const int p = dimensions == 2 ? 0 : (k + 1) % 3, q = dimensions == 2 ? 1 : (k + 2) % 3;
        elementwise(Rotation<T>{size, p, q, k, center[p], center[q]}, index_in(modes[k]), in(along[p]), in(along[q]),
                    out(modes[k]));
    }
    return modes;
}

}  // namespace

template <class T>
void NearNullSpace<T>::set(const Partition& rows, const Extras<T>& extras, int given_block_size) {
    const auto& coordinates = extras.coordinates;
    check_vectors(rows.context(), extras.near_null_space, "near-null vectors");
    check_vectors(rows.context(), coordinates, "coordinates");
    if (!extras.near_null_space.empty() && !coordinates.empty())
        bad_input_everywhere("both near-null vectors and coordinates were given; give one of them");
    if (extras.near_null_space.size() > max_block_size)
        bad_input_everywhere("{} near-null vectors were given, and the limit is {}", extras.near_null_space.size(),
                             max_block_size);
    vectors = new_vectors<T>(rows, extras.near_null_space.size());
    for (std::size_t k = 0; k < vectors.size(); ++k) {
        rows.require(extras.near_null_space[k]->partition(), "a near-null vector", "rows of the matrix");
        copy(*extras.near_null_space[k], vectors[k]);
    }
    if (coordinates.empty()) return;

    if (coordinates.size() > 3) bad_input_everywhere("a node has at most 3 coordinates, not {}", coordinates.size());
    const Partition& nodes = coordinates[0]->partition();
    for (const auto* axis : coordinates)
        nodes.require(axis->partition(), "one axis of the coordinates", "nodes in the first");
    const GlobalIndex size =
        given_block_size > 0 ? given_block_size : rows.size() / std::max<GlobalIndex>(1, nodes.size());
    if (size * nodes.size() != rows.size() || size > max_block_size) {
        bad_input_everywhere("there are coordinates for {} nodes, but the matrix has {} rows and not {} for each node",
                             nodes.size(), rows.size(), given_block_size > 0 ? std::to_string(size) : "1 to 8");
    }
    block_size = static_cast<int>(size);
    if constexpr (!is_complex<T>) {
        if (coordinates.size() > 1) vectors = rigid_body_modes(rows, coordinates, block_size);
    }
}

template <class T>
Buffer<double> amg::interleave(const std::vector<Vector<T>>& vectors) {
    const Offset count = std::ssize(vectors);
    Buffer<double> rows(vectors[0].stream(), vectors[0].size() * count);
    for (Offset k = 0; k < count; ++k)
        for_each(rows.stream(), vectors[k].size(), Spread<T>{vectors[k].data(), count, rows.data() + k});
    return rows;
}

#define INSTANTIATE(T) template struct NearNullSpace<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
#define INSTANTIATE_REAL(T) template Buffer<double> amg::interleave(const std::vector<Vector<T>>&);
HALOSOLVE_FOR_REALS(INSTANTIATE_REAL)

}  // namespace halosolve
