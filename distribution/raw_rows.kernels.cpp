// Checks the caller's indices, sends triplets to their owners, and numbers the columns.
#include <numeric>

#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/given_array.hpp>
#include <halosolve/kernels/coordinates.hpp>
#include <halosolve/kernels/select.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// A partition, as kernels see it.
struct Ownership {
    GlobalIndex first, last, size;

    explicit Ownership(const Partition& partition)
        : first(partition.first()), last(partition.last()), size(partition.size()) {}
    HALOSOLVE_HD bool valid(GlobalIndex i) const { return i >= 0 && i < size; }
    HALOSOLVE_HD bool mine(GlobalIndex i) const { return i >= first && i < last; }
    HALOSOLVE_HD bool foreign(GlobalIndex i) const { return valid(i) && !mine(i); }
    HALOSOLVE_HD Index count() const { return static_cast<Index>(last - first); }
};

// The caller's indices as positions. `kept` holds them, where they differ.
Indices as_positions(const Partition& partition, const Indices& given, const char* kind, Buffer<GlobalIndex>& kept) {
    if (partition.in_order()) return given;
    const Stream& stream = partition.context().stream();
    partition.context().communicator().agree([&] {
        kept = read_indices(stream, given);
        const First bad = for_each(stream, kept.size(), FindOutside{kept.data(), 0, partition.size()});
        if (!bad.found()) return;
        bad_input("entry {} is in {} {}, but the matrix has {} {}s, numbered from {}", bad.index + given.base(), kind,
                  index_at(stream, {&given, 1}, bad.index), partition.size(), kind, given.base());
    });
    partition.to_positions(kept);
    return kept;
}

// ---- Columns

struct IsHaloColumn {
    IndexReader column;
    Ownership columns;
    const Index* row;  // of each entry, or null; `gone` marks the entries that have left for other ranks
    Index gone;

    HALOSOLVE_HD bool operator()(Offset e) const { return columns.foreign(column(e)) && (!row || row[e] != gone); }
};

struct StartsRun {
    const GlobalIndex* sorted;
    HALOSOLVE_HD bool operator()(Offset i) const { return i == 0 || sorted[i] != sorted[i - 1]; }
};

// known <- the distinct values of known and more, ascending.
void unite(Buffer<GlobalIndex>& known, Buffer<GlobalIndex> more) {
    const Stream stream = more.stream();
    Buffer<GlobalIndex> all(stream, known.size() + more.size());
    stream.copy(all.data(), known.data(), known.bytes());
    stream.copy(all.data() + known.size(), more.data(), more.bytes());
    known = {};
    more = {};
    known = distinct(std::move(all));
}

// It takes a bounded share of the entries at a time, since all of them may lie in the halo.
Buffer<GlobalIndex> find_halo_columns(const Partition& columns, std::span<const Indices> indices, Offset entries,
                                      const Index* row, Index gone) {
    const Stream& stream = columns.context().stream();
    Buffer<GlobalIndex> halo(stream, 0);
    if (columns.local_size() == columns.size()) return halo;
    const Offset share = std::max<Offset>(4096, ceil_div(entries, 4));
    for_each_piece(stream, indices, [&](IndexReader piece, Offset first, Offset count) {
        for (Offset done = 0; done < count; done += share) {
            const Offset n = std::min(share, count - done);
            const IndexReader column{static_cast<const char*>(piece.data) + done * piece.width, piece.width,
                                     piece.base};
            const Subset found =
                select(stream, n, IsHaloColumn{column, Ownership(columns), row ? row + first + done : nullptr, gone});
            if (found.size > 0) unite(halo, compact<GlobalIndex>(stream, n, found, column));
        }
    });
    return halo;
}

struct CountBelow {
    const GlobalIndex* sorted;
    Offset count;
    GlobalIndex key;
    HALOSOLVE_HD Offset operator()(Offset /*once*/) const { return lower_bound(sorted, count, key); }
};

struct EncodeColumn {
    IndexReader column;
    Ownership columns;
    const GlobalIndex* halo;
    Index halo_size, halo_below;
    Index* codes;

    HALOSOLVE_HD First operator()(Offset e) const {
        const GlobalIndex j = column(e);
        if (columns.mine(j)) {
            codes[e] = static_cast<Index>(j - columns.first);
            return {};
        }
        codes[e] = lower_bound(halo, halo_size, j) - halo_below + (j < columns.first ? 0 : columns.count());
        return First::where(!columns.valid(j), e);
    }
};

// row_of(e) gives an entry's row as the caller counts it, for the error message.
template <class RowOf>
ColumnCodes encode_columns(const Partition& columns, std::span<const Indices> indices, Offset entries, const Index* row,
                           Index gone, RowOf row_of) {
    const Stream& stream = columns.context().stream();
    ColumnCodes result{{}, find_halo_columns(columns, indices, entries, row, gone)};
    const Buffer<GlobalIndex>& halo = result.halo_columns;
    if (halo.size() > max_local_size - columns.local_size()) {
        bad_input("a rank's rows touch {} columns, and the limit is {}", halo.size() + columns.local_size(),
                  max_local_size);
    }
    if (!halo.empty()) {
        result.halo_below =
            static_cast<Index>(for_each(stream, 1, CountBelow{halo.data(), halo.size(), columns.first()}));
    }
    result.codes = Buffer<Index>(stream, entries);
    for_each_piece(stream, indices, [&](IndexReader column, Offset first, Offset count) {
        const First bad =
            for_each(stream, count,
                     EncodeColumn{column, Ownership(columns), halo.data(), static_cast<Index>(halo.size()),
                                  result.halo_below, result.codes.data() + first});
        if (!bad.found()) return;
        bad_input("row {} has an entry in column {}, but the matrix has {} columns, numbered from {}",
                  row_of(first + bad.index), index_at(stream, indices, first + bad.index), columns.size(), column.base);
    });
    return result;
}

// ---- CSR

struct CopyIndex {
    IndexReader given;
    GlobalIndex* copy;
    HALOSOLVE_HD void operator()(Offset i) const { copy[i] = given(i); }
};

struct FindBadOffset {
    const Offset* offsets;
    Offset rows, entries;

    HALOSOLVE_HD First operator()(Offset i) const {
        const bool wrong_start = i == 0 && offsets[0] != 0, wrong_end = i == rows && offsets[i] != entries;
        return First::where(wrong_start || wrong_end || (i < rows && offsets[i] > offsets[i + 1]), i);
    }
};

// ---- Triplets

struct IsForeignRow {
    IndexReader row;
    Ownership rows;
    HALOSOLVE_HD bool operator()(Offset e) const { return rows.foreign(row(e)); }
};

std::vector<GlobalIndex> pick_indices(const Context& context, const Indices& array,
                                      const std::vector<Origin>& positions) {
    if (array.width() == 8) return pick_to_host(context, static_cast<const GlobalIndex*>(array.data()), positions);
    const std::vector<Index> narrow = pick_to_host(context, static_cast<const Index*>(array.data()), positions);
    return {narrow.begin(), narrow.end()};
}

// The entries of other ranks' rows, grouped by owner and otherwise in their order.
std::vector<Origin> find_leaving(const Partition& rows, const Indices& row_indices, std::vector<Neighbor>& owners) {
    const Context& context = rows.context();
    const Offset n = row_indices.size();
    if (n == 0) return {};
    const Stream& home = home_of(context, row_indices.data());
    const Subset foreign =
        select(home, n, IsForeignRow{{row_indices.data(), row_indices.width(), row_indices.base()}, Ownership(rows)});
    const std::vector<Origin> positions = compact<Origin>(home, n, foreign, TheIndex{}).to_host();
    const std::vector<GlobalIndex> their_rows = pick_indices(context, row_indices, positions);

    Buffer<Index> owner(context.host(), foreign.size);
    std::transform(their_rows.begin(), their_rows.end(), owner.data(),
                   [&](GlobalIndex row) { return rows.owner(row - row_indices.base()); });
    Buffer<Origin> leaving(context.host(), positions);
    sort_pairs(owner, leaving, context.ranks() - 1);
    for (const Index rank : std::span(owner.data(), owner.size())) {
        if (owners.empty() || owners.back().rank != rank) owners.push_back({rank, 0});
        ++owners.back().count;
    }
    return leaving.to_host();
}

std::vector<GlobalIndex> migrate(const Context& context, const Migration& migration, const Indices& array) {
    std::vector<GlobalIndex> outgoing, incoming;
    context.communicator().agree([&] {
        outgoing = pick_indices(context, array, migration.leaving);
        incoming.resize(migration.route.received());
    });
    migration.route.move(outgoing.data(), incoming.data());
    return incoming;
}

// Entries of other ranks get the row after the last, so that sorting moves them to the end.
struct EncodeRow {
    IndexReader row;
    Ownership rows;
    Index* codes;

    HALOSOLVE_HD First operator()(Offset e) const {
        const GlobalIndex i = row(e);
        codes[e] = rows.mine(i) ? static_cast<Index>(i - rows.first) : rows.count();
        return First::where(!rows.valid(i), e);
    }
};

Buffer<Index> encode_rows(const Partition& rows, std::span<const Indices> indices, Offset entries) {
    const Stream& stream = rows.context().stream();
    Buffer<Index> codes(stream, entries);
    for_each_piece(stream, indices, [&](IndexReader row, Offset first, Offset count) {
        const First bad = for_each(stream, count, EncodeRow{row, Ownership(rows), codes.data() + first});
        if (!bad.found()) return;
        bad_input("entry {} is in row {}, but the matrix has {} rows, numbered from {}", first + bad.index + row.base,
                  index_at(stream, indices, first + bad.index), rows.size(), row.base);
    });
    return codes;
}

struct BreaksOrder {
    const Index* row;
    Index gone;
    HALOSOLVE_HD Offset operator()(Offset e) const { return row[e] == gone || (e > 0 && row[e] < row[e - 1]) ? 1 : 0; }
};

// Fills in the offsets, and orders the entries by row if they are not.
void group_by_row(RawRows& raw, Buffer<Index> row, Index rows) {
    const Stream stream = row.stream();
    const Offset entries = row.size();
    const bool ordered = for_each(stream, entries, BreaksOrder{row.data(), rows}) == 0;
    if (!ordered) {
        raw.origins = number_entries(stream, entries);
        sort_pairs(row, raw.origins, rows);
    }
    raw.offsets = Buffer<Offset>(stream, Offset{rows} + 1);
    find_group_starts(row, raw.offsets);
    if (ordered) return;

    row = {};
    const Offset kept = raw.offsets.at(rows);
    Buffer<Index> codes(stream, kept);
    for_each(stream, kept, Pick<Index>{raw.columns.codes.data(), raw.origins.data(), codes.data()});
    raw.columns.codes = std::move(codes);
    if (kept == entries) return;
    Buffer<Origin> origins(stream, kept);
    stream.copy(origins.data(), raw.origins.data(), origins.bytes());
    raw.origins = std::move(origins);
}

}  // namespace

Buffer<GlobalIndex> distinct(Buffer<GlobalIndex> all) {
    const Stream stream = all.stream();
    if (all.empty()) return all;
    sort(all);
    return compact<GlobalIndex>(stream, all.size(), select(stream, all.size(), StartsRun{all.data()}),
                                ElementOf<GlobalIndex>{all.data()});
}

Buffer<GlobalIndex> read_indices(const Stream& stream, const Indices& given) {
    Buffer<GlobalIndex> copy(stream, given.size());
    for_each_piece(stream, {&given, 1}, [&](IndexReader piece, Offset first, Offset count) {
        for_each(stream, count, CopyIndex{piece, copy.data() + first});
    });
    return copy;
}

Buffer<Offset> read_offsets(const Partition& rows, const Indices& given, Offset entries, int block) {
    const Stream& stream = rows.context().stream();
    const Offset n = rows.local_size() / block;
    const char* row = block > 1 ? "block row" : "row";
    if (n == 0 && given.size() == 0 && entries == 0) return Buffer<Offset>::zeros(stream, 1);
    if (given.size() != n + 1) bad_input("{} {}s need {} offsets, but {} were given", n, row, n + 1, given.size());
    Buffer<Offset> offsets = read_indices(stream, given);
    const First bad = for_each(stream, n + 1, FindBadOffset{offsets.data(), n, entries});
    if (!bad.found()) return offsets;
    const auto at = [&](Offset i) { return index_at(stream, {&given, 1}, i); };
    if (at(0) != given.base()) bad_input("the row offsets start at {}, not at {}", at(0), given.base());
    if (bad.index == n) bad_input("the row offsets end at {}, but {} entries were given", at(n), entries);
    bad_input("the offsets of {} {} go back, from {} to {}", row,
              rows.index(static_cast<Index>(bad.index * block)) / block + given.base(), at(bad.index),
              at(bad.index + 1));
}

template <class T>
std::vector<T> pick_to_host(const Context& context, const T* array, const std::vector<Origin>& positions) {
    if (positions.empty()) return {};
    const Stream& home = home_of(context, array);
    const Buffer<Origin> there(home, positions);
    Buffer<T> picked(home, there.size());
    for_each(home, there.size(), Pick<T>{array, there.data(), picked.data()});
    return picked.to_host();
}

RawRows raw_rows_from_csr(const Partition& rows, const Partition& columns, const Indices& offsets,
                          const Indices& given) {
    Buffer<GlobalIndex> kept;
    const Indices indices = as_positions(columns, given, "column", kept);
    const Offset values = indices.size();
    return rows.context().communicator().agree([&] {
        RawRows raw;
        raw.offsets = read_offsets(rows, offsets, values);
        raw.columns = encode_columns(columns, {&indices, 1}, values, nullptr, 0, [&](Offset e) {
            const std::vector<Offset> starts = raw.offsets.to_host();
            const auto row = std::upper_bound(starts.begin(), starts.end(), e) - starts.begin() - 1;
            return rows.index(static_cast<Index>(row)) + indices.base();
        });
        return raw;
    });
}

RawRows raw_rows_from_triplets(const Partition& rows, const Partition& columns, const Indices& given_rows,
                               const Indices& given_columns) {
    const Context& context = rows.context();
    Buffer<GlobalIndex> kept_rows, kept_columns;
    const Indices row_indices = as_positions(rows, given_rows, "row", kept_rows);
    const Indices indices = as_positions(columns, given_columns, "column", kept_columns);
    const Offset values = indices.size();
    std::vector<Neighbor> owners;
    std::vector<Origin> leaving = context.communicator().agree([&] {
        require_sortable(context.stream(), values);
        return context.ranks() > 1 ? find_leaving(rows, row_indices, owners) : std::vector<Origin>();
    });
    RawRows raw;
    const Migration& migration =
        raw.migration.emplace(Migration{Route(context.communicator(), owners), std::move(leaving)});
    const std::vector<GlobalIndex> arrived_rows = migrate(context, migration, row_indices);
    const std::vector<GlobalIndex> arrived_columns = migrate(context, migration, indices);

    context.communicator().agree([&] {
        const Indices all_rows[] = {row_indices, Indices(arrived_rows).counted_from(row_indices.base())};
        const Indices all_columns[] = {indices, Indices(arrived_columns).counted_from(indices.base())};
        const Offset entries = values + std::ssize(arrived_rows);
        require_sortable(context.stream(), entries);
        Buffer<Index> row = encode_rows(rows, all_rows, entries);
        raw.columns = encode_columns(columns, all_columns, entries, row.data(), rows.local_size(),
                                     [&](Offset e) { return index_at(context.stream(), all_rows, e); });
        group_by_row(raw, std::move(row), rows.local_size());
    });
    return raw;
}

#define INSTANTIATE(T) template std::vector<T> pick_to_host(const Context&, const T*, const std::vector<Origin>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)
INSTANTIATE(GlobalIndex)
INSTANTIATE(Origin)

}  // namespace halosolve
