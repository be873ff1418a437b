// A stable sort of the entries by column. Those in ghost columns sort last, and go to their owners.
#include <algorithm>
#include <numeric>

#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/blocks/block_matrix.hpp>
#include <halosolve/kernels/coordinates.hpp>
#include <halosolve/kernels/crews.hpp>
#include <halosolve/kernels/select.hpp>

namespace halosolve {
namespace {

struct Position {
    GlobalIndex column, row;
};

struct InGhostColumn {
    const Index* codes;
    Index owned;
    HALOSOLVE_HD bool operator()(Offset e) const { return codes[e] < 0 || codes[e] >= owned; }
};

struct CodeAndRow {
    PatternRows A;
    Offset rows;
    HALOSOLVE_HD Position operator()(Offset e) const { return {A.indices[e], lower_bound(A.offsets, rows, e + 1) - 1}; }
};

// A ghost column's key follows the owned columns'.
struct ListEntries {
    PatternRows A;
    Index owned, below;
    Index *keys, *rows;

    HALOSOLVE_HD bool is_short(Offset row) const { return is_short_row(A, row); }
    template <class Crew>
    HALOSOLVE_HD void operator()(Offset row, Crew /*crew*/) const {
        Crew::sum(A.offsets[row + 1] - A.offsets[row], [&, first = A.offsets[row]](Offset k) {
            const Index code = A.indices[first + k];
            keys[first + k] = code < 0 ? owned + below + code : code < owned ? code : below + code;
            rows[first + k] = static_cast<Index>(row);
        });
    }
};

struct TakePlace {
    const Origin* origins;
    const Index* rows;
    Offset kept;
    Origin* places;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset place) const {
        places[origins[place]] = static_cast<Origin>(place);
        if (place < kept) indices[place] = rows[origins[place]];
    }
};

template <class T>
struct SendRow {
    BlockRows<T> A;
    const Offset* offsets;
    const Origin* places;
    Offset kept;
    bool conjugated;
    T *values, *outgoing;

    HALOSOLVE_HD bool is_short(Offset task) const { return is_short_row(A, A.area() == 1 ? task : task / A.area()); }
    // A call takes one place in each of a row's blocks.
    HALOSOLVE_HD void operator()(Offset task, auto crew) const {
        const int area = A.area();
        const auto row = static_cast<Index>(area == 1 ? task : task / area);
        const auto from = static_cast<int>(task - Offset{row} * area), to = from % A.width * A.height + from / A.width;
        sum_row(crew, A, row, [&, first = offsets[row]](Offset k, Index /*column*/, const T* block) {
            const Offset place = places[first + k];
            T* target = place < kept ? values + place * area : outgoing + (place - kept) * area;
            target[to] = conjugated ? conjugate(block[from]) : block[from];
        });
    }
};

template <class T>
struct TakeArrival {
    const T* arrived;
    const Origin* places;
    Offset below, own_entries, area;
    T* values;

    HALOSOLVE_HD void operator()(Offset v) const {
        const Offset e = v / area;
        values[places[e < below ? e : e + own_entries] * area + v % area] = arrived[v];
    }
};

// The entries in other ranks' columns, by column and then row.
std::vector<Position> leaving_entries(const Partition& rows, const Numbering& columns, PatternRows A, Offset entries) {
    if (columns.ghosts().empty()) return {};
    const Stream& stream = rows.context().stream();
    const Subset leaving = select(stream, entries, InGhostColumn{A.indices, columns.owned()});
    const auto found = compact<Position>(stream, entries, leaving, CodeAndRow{A, rows.local_size()}).to_host();
    const auto ghost_of = [&](Position entry) {
        return entry.column - columns.first() - (entry.column < 0 ? 0 : columns.owned());
    };
    std::vector<Offset> next(columns.ghosts().size() + 1);
    for (const Position entry : found) ++next[ghost_of(entry) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    std::vector<Position> list(found.size());
    for (const Position entry : found)
        list[next[ghost_of(entry)]++] = {columns.ghosts()[ghost_of(entry)], rows.first() + entry.row};
    return list;
}

}  // namespace

template <class T>
BlockTranspose<T>::BlockTranspose(const BlockMatrix<T>& A, bool conjugated) : A_(A), conjugated_(conjugated) {
    const Communicator& communicator = A.context().communicator();
    const Stream& stream = A.context().stream();
    const Partition& columns = A.columns.owners();
    CsrPattern copy;
    PatternRows plain;
    std::vector<Position> leaving, arrived;
    std::vector<Neighbor> targets;
    communicator.agree([&] {
        plain = A.plain_pattern(copy);
        leaving = leaving_entries(A.rows, A.columns, plain, A.entries());
        for (const Position& entry : leaving) {
            if (targets.empty() || entry.column >= columns.first(targets.back().rank + 1))
                targets.push_back({columns.owner(entry.column), 0});
            ++targets.back().count;
        }
    });
    const Route route(communicator, std::move(targets));
    communicator.agree([&] { arrived.resize(route.received()); });
    route.move(leaving.data(), arrived.data());

    communicator.agree([&] {
        std::vector<GlobalIndex> ghosts(arrived.size());
        std::transform(arrived.begin(), arrived.end(), ghosts.begin(), [](Position entry) { return entry.row; });
        BlockMatrix<T>& result = result_.emplace(BlockMatrix<T>{columns, Numbering(A.rows, ghosts), A.width, A.height});
        const Buffer<Index> arrived_rows =
            ghosts.empty() ? Buffer<Index>() : result.columns.encode(Buffer<GlobalIndex>(stream, ghosts));
        std::vector<Index> arrived_keys;
        for (const Position& entry : arrived) {
            arrived_keys.push_back(static_cast<Index>(entry.column - columns.first()));
            arrivals_below_ += entry.row < A.rows.first() ? 1 : 0;
        }
        const Offset all = A.entries() + std::ssize(arrived), kept = all - std::ssize(leaving), below = arrivals_below_;
        Buffer<Origin> origins = number_entries(stream, all);
        Buffer<Index> keys(stream, all), rows(stream, all);
        const auto add_arrivals = [&](const auto& from, Buffer<Index>& to) {
            stream.copy(to.data(), from.data(), below * sizeof(Index));
            stream.copy(to.data() + below + A.entries(), from.data() + below, (from.size() - below) * sizeof(Index));
        };
        add_arrivals(arrived_keys, keys);
        add_arrivals(arrived_rows, rows);
        for_each_with_crew(
            stream, A.rows.local_size(),
            ListEntries{plain, columns.local_size(), -A.columns.first(), keys.data() + below, rows.data() + below});
        offsets_ = std::move(copy.offsets);
        copy.indices = {};
        sort_pairs(keys, origins, A.columns.last() - A.columns.first());

        result.pattern.offsets = Buffer<Offset>(stream, Offset{columns.local_size()} + 1);
        find_group_starts(keys, result.pattern.offsets);
        keys = {};
        result.pattern.indices = Buffer<Index>(stream, kept);
        places_ = Buffer<Origin>(stream, all);
        for_each(stream, all,
                 TakePlace{origins.data(), rows.data(), kept, places_.data(), result.pattern.indices.data()});
        origins = {};
        rows = {};
        result.values = Buffer<T>(stream, kept * A.area());
        shipment_.emplace(stream, route.widened(A.area()));
    });
}

template <class T>
void BlockTranspose<T>::refresh() {
    const Stream& stream = A_.context().stream();
    T* values = result_->values.data();
    for_each_with_crew(stream, Offset{A_.rows.local_size()} * A_.area(),
                       SendRow<T>{A_.view(), (offsets_.empty() ? A_.pattern.offsets : offsets_).data(),
                                  places_.data() + arrivals_below_, result_->entries(), conjugated_, values,
                                  shipment_->outgoing().data()});
    shipment_->start();
    const ConstView<T>& arrived = shipment_->finish();
    for_each(stream, arrived.size(),
             TakeArrival<T>{arrived.data(), places_.data(), arrivals_below_, A_.entries(), A_.area(), values});
}

#define INSTANTIATE(T) template class BlockTranspose<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
