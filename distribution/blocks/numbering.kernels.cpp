#include <algorithm>

#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/blocks/numbering.hpp>
#include <halosolve/kernels/select.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

struct CodeTable {
    const GlobalIndex* ghosts;
    Index count, below, owned;
    GlobalIndex first;

    HALOSOLVE_HD bool is_ghost(Index code) const { return code < 0 || code >= owned; }
    HALOSOLVE_HD Index ghost_number(Index code) const { return below + (code < 0 ? code : code - owned); }
    HALOSOLVE_HD GlobalIndex index(Index code) const {
        if (code == Numbering::no_code) return -1;
        return is_ghost(code) ? ghosts[ghost_number(code)] : first + code;
    }
    HALOSOLVE_HD Index code(GlobalIndex index) const {
        if (index >= first && index < first + owned) return static_cast<Index>(index - first);
        const Index number = lower_bound(ghosts, count, index);
        if (number == count || ghosts[number] != index) return Numbering::no_code;
        return number - below + (number < below ? 0 : owned);
    }
};

struct Encode {
    CodeTable table;
    const GlobalIndex* indices;
    Index* codes;
    HALOSOLVE_HD void operator()(Offset k) const { codes[k] = table.code(indices[k]); }
};

struct Decode {
    CodeTable table;
    const Index* codes;
    GlobalIndex* indices;
    HALOSOLVE_HD void operator()(Offset k) const { indices[k] = table.index(codes[k]); }
};

struct Translate {
    CodeTable from, to;
    const Index* codes;
    Index* translated;

    HALOSOLVE_HD void operator()(Offset k) const {
        translated[k] = from.is_ghost(codes[k]) ? to.code(from.index(codes[k])) : codes[k];
    }
};

struct IsForeign {
    const GlobalIndex* indices;
    GlobalIndex first, last;
    HALOSOLVE_HD bool operator()(Offset k) const {
        return indices[k] >= 0 && (indices[k] < first || indices[k] >= last);
    }
};

// Every thread that writes to a place writes the same.
struct MarkGhost {
    CodeTable table;
    const Index* codes;
    char* used;

    HALOSOLVE_HD void operator()(Offset k) const {
        if (table.is_ghost(codes[k])) used[table.ghost_number(codes[k])] = 1;
    }
};

}  // namespace

struct Numbering::Codes : CodeTable {};

Numbering::Codes Numbering::codes() const {
    return {{state_->on_device.data(), static_cast<Index>(ghosts().size()), state_->below, owned(), owners().first()}};
}

Numbering::Numbering(Partition owners, std::vector<GlobalIndex> indices) {
    const GlobalIndex first = owners.first(), last = owners.last();
    std::erase_if(indices, [&](GlobalIndex index) { return index < 0 || (index >= first && index < last); });
    const Stream& stream = owners.context().stream();
    if (!std::is_sorted(indices.begin(), indices.end())) {
        Buffer<GlobalIndex> sorted(stream, indices);  // where a level moves to fewer ranks, they are millions
        sort(sorted);
        sorted.download(indices);
    }
    indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    if (last - first + std::ssize(indices) > max_local_size) {
        bad_input("a rank would refer to {} columns, and the limit is {}", last - first + std::ssize(indices),
                  max_local_size);
    }
    const auto below = static_cast<Index>(lower_bound(indices.data(), std::ssize(indices), first));
    auto on_device = indices.empty() ? Buffer<GlobalIndex>(stream, 0) : Buffer<GlobalIndex>(stream, indices);
    state_.reset(new State{std::move(owners), std::move(indices), below, std::move(on_device), nullptr});
}

Numbering Numbering::of(const Partition& owners, const ConstView<GlobalIndex>& indices, std::vector<GlobalIndex> more) {
    if (owners.local_size() < owners.size()) {
        const Stream& stream = owners.context().stream();
        const Subset foreign = select(stream, indices.size(), IsForeign{indices.data(), owners.first(), owners.last()});
        const std::vector<GlobalIndex> found =
            distinct(compact<GlobalIndex>(stream, indices.size(), foreign, ElementOf<GlobalIndex>{indices.data()}))
                .to_host();
        more.insert(more.end(), found.begin(), found.end());
    }
    return Numbering(owners, std::move(more));
}

Index Numbering::code(GlobalIndex index) const {
    CodeTable on_host = codes();
    on_host.ghosts = ghosts().data();
    return on_host.code(index);
}

const std::shared_ptr<const HaloPlan>& Numbering::plan() const {
    if (!state_->plan)
        state_->plan = plan_halo(owners(), {owners().context().host(), ghosts().data(), std::ssize(ghosts())});
    return state_->plan;
}

Buffer<Index> Numbering::encode(const ConstView<GlobalIndex>& indices) const {
    Buffer<Index> encoded(owners().context().stream(), indices.size());
    for_each(encoded.stream(), indices.size(), Encode{codes(), indices.data(), encoded.data()});
    return encoded;
}

Buffer<GlobalIndex> Numbering::decode(const ConstView<Index>& given) const {
    Buffer<GlobalIndex> indices(owners().context().stream(), given.size());
    for_each(indices.stream(), given.size(), Decode{codes(), given.data(), indices.data()});
    return indices;
}

void Numbering::translate(const ConstView<Index>& given, const Numbering& other, Index* to) const {
    if (to == given.data() && ghosts() == other.ghosts()) return;
    for_each(owners().context().stream(), given.size(), Translate{codes(), other.codes(), given.data(), to});
}

Numbering Numbering::used_by(const ConstView<Index>& given) const {
    std::vector<GlobalIndex> kept = ghosts();
    if (!kept.empty()) {
        auto marks = Buffer<char>::zeros(owners().context().stream(), std::ssize(kept));
        for_each(marks.stream(), given.size(), MarkGhost{codes(), given.data(), marks.data()});
        const std::vector<char> used = marks.to_host();
        for (std::size_t k = 0; k < kept.size(); ++k) kept[k] = used[k] ? kept[k] : -1;
    }
    return Numbering(owners(), std::move(kept));
}

}  // namespace halosolve
