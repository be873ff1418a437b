// Connected components of a graph whose edges are spread over the ranks, on the host. Its vertices are labels: indices
// of a partition, and `ground`.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include <halosolve/distribution/assembly.hpp>

namespace halosolve {

using Labels = std::vector<GlobalIndex>;
using LabelPair = std::pair<GlobalIndex, GlobalIndex>;

// Below every index, and owned by no rank.
inline constexpr GlobalIndex ground = -1;

// Pairs each label that this rank owns with the lowest of its component, where that is another; ascending. It takes
// O(log² n) rounds of messages at most, whatever the graph's diameter. Collective.
std::vector<LabelPair> merge_labels(const Partition& partition, std::vector<LabelPair> edges);

// Sorts the labels, and removes repeats and `ground`.
void make_distinct(Labels& labels);
// Takes ascending labels to their owners, where answer() overwrites each, and returns the answers. Collective.
Labels ask_owners(const Partition& partition, const Labels& labels, const std::function<void(Labels&)>& answer);

}  // namespace halosolve
