#include <algorithm>
#include <map>

#include <halosolve/distribution/label_merging.hpp>

namespace halosolve {
namespace {

template <class T>
void sort_and_drop_repeats(std::vector<T>& items) {
    std::sort(items.begin(), items.end());
    items.erase(std::unique(items.begin(), items.end()), items.end());
}

// Trees of labels, whose links lead downwards and are kept by the owners. Its methods are collective.
class Forest {
public:
    explicit Forest(const Partition& partition) : partition_(partition) {}

    // Links the first root of each pair to the second, or to the lowest that any rank proposes. The pairs ascend.
    void link(const std::vector<LabelPair>& proposals) {
        Labels roots, targets;
        for (const auto& [root, target] : proposals) {
            if (!roots.empty() && roots.back() == root) continue;
            roots.push_back(root);
            targets.push_back(target);
        }
        const Route route(communicator(), owners_of(partition_, roots));
        Labels own_roots(route.received()), own_targets(route.received());
        route.move(roots.data(), own_roots.data());
        route.move(targets.data(), own_targets.data());
        for (std::size_t k = 0; k < own_roots.size(); ++k) {
            GlobalIndex& parent = parents_.try_emplace(own_roots[k], own_targets[k]).first->second;
            parent = std::min(parent, own_targets[k]);
        }
    }

    // Halves the depth until every label is linked to its root.
    void flatten() {
        std::vector<GlobalIndex*> links;
        for (auto& link : parents_) links.push_back(&link.second);
        for (bool moving = true; moving;) moving = communicator().sum(climb(links)) > 0;
    }

    // Replaces each label by its parent, and returns how many were no roots on this rank.
    Offset climb(const std::vector<GlobalIndex*>& labels) const {
        Labels asked;
        asked.reserve(labels.size());
        for (const GlobalIndex* label : labels) asked.push_back(*label);
        make_distinct(asked);
        const Labels parents = ask_owners(partition_, asked, [&](Labels& own) {
            for (GlobalIndex& label : own) {
                if (const auto found = parents_.find(label); found != parents_.end()) label = found->second;
            }
        });
        Offset moved = 0;
        for (GlobalIndex* label : labels) {
            if (*label == ground) continue;
            const GlobalIndex parent = parents[std::lower_bound(asked.begin(), asked.end(), *label) - asked.begin()];
            moved += std::exchange(*label, parent) != parent;
        }
        return moved;
    }

    std::vector<LabelPair> links() const { return {parents_.begin(), parents_.end()}; }

private:
    const Communicator& communicator() const { return partition_.context().communicator(); }

    const Partition& partition_;
    std::map<GlobalIndex, GlobalIndex> parents_;  // roots are absent
};

}  // namespace

// A root that neither links nor is linked to in one round has a lower neighbour in the next, so every two rounds halve
// the number of trees that still have edges.
std::vector<LabelPair> merge_labels(const Partition& partition, std::vector<LabelPair> edges) {
    Forest forest(partition);
    for (;;) {
        std::erase_if(edges, [](const LabelPair& edge) { return edge.first == edge.second; });
        for (auto& [high, low] : edges) {
            if (high < low) std::swap(high, low);
        }
        sort_and_drop_repeats(edges);
        if (partition.context().communicator().sum<Offset>(std::ssize(edges)) == 0) return forest.links();
        forest.link(edges);
        forest.flatten();
        std::vector<GlobalIndex*> ends;
        for (auto& [high, low] : edges) ends.insert(ends.end(), {&high, &low});
        forest.climb(ends);
    }
}

void make_distinct(Labels& labels) {
    std::erase(labels, ground);
    sort_and_drop_repeats(labels);
}

Labels ask_owners(const Partition& partition, const Labels& labels, const std::function<void(Labels&)>& answer) {
    const Communicator& communicator = partition.context().communicator();
    const Route route(communicator, owners_of(partition, labels));
    Labels asked(route.received()), answers(labels.size());
    route.move(labels.data(), asked.data());
    communicator.agree([&] { answer(asked); });
    route.reversed().move(asked.data(), answers.data());
    return answers;
}

}  // namespace halosolve
