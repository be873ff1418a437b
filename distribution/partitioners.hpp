// Partitions of a matrix's rows that go by its pattern. Each keeps the `block` rows of a node together. Collective.
#pragma once

#include <string_view>

#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

// The rows in their order, cut so that the ranks have about as many entries.
template <class T>
Partition partition_by_nonzeros(const Matrix<T>& A, int block = 1);

// METIS's k-way partition, which balances the entries and keeps the halos short. It runs on the host of rank 0, which
// holds the graph of the nodes: up to this many couplings, at about 60 bytes each.
inline constexpr Offset most_couplings_to_partition = 1'000'000'000;
template <class T>
Partition partition_by_graph(const Matrix<T>& A, int block = 1);

// `kind` is block, nonzeros, cyclic or graph.
template <class T>
Partition partition_rows(const Matrix<T>& A, std::string_view kind, int block = 1);

}  // namespace halosolve
