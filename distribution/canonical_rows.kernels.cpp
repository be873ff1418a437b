// Sorts each row and merges its duplicates.
#include <limits>

#include <halosolve/distribution/assembly.hpp>
#include <halosolve/kernels/select.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

// Counts the entries whose column is not above the one before, less those that start a row. A thread takes one entry
// and one row, so long rows cost no more than short ones.
struct CountDisorder {
    const Offset* offsets;
    const Index* codes;
    Offset rows, entries;

    HALOSOLVE_HD Offset not_above(Offset e) const { return e > 0 && e < entries && codes[e] <= codes[e - 1] ? 1 : 0; }
    HALOSOLVE_HD Offset operator()(Offset i) const {
        return not_above(i) - (i < rows && offsets[i] < offsets[i + 1] ? not_above(offsets[i]) : 0);
    }
};

bool is_canonical(const RawRows& raw) {
    const Offset rows = raw.offsets.size() - 1, entries = raw.columns.codes.size();
    const CountDisorder count{raw.offsets.data(), raw.columns.codes.data(), rows, entries};
    return for_each(raw.offsets.stream(), std::max(rows, entries), count) == 0;
}

struct Number {
    Origin* origins;
    HALOSOLVE_HD void operator()(Offset e) const { origins[e] = static_cast<Origin>(e); }
};

// Runs of one column end with their row. The place after the last entry ends the last run.
struct StartsRun {
    const Offset* offsets;
    const Index* codes;
    Offset rows, entries;

    HALOSOLVE_HD bool operator()(Offset e) const {
        return e == 0 || e == entries || codes[e] != codes[e - 1] || offsets[lower_bound(offsets, rows, e)] == e;
    }
};

struct KeepRunStart {
    const Origin* runs;
    const Index* codes;
    Index* merged;
    HALOSOLVE_HD void operator()(Offset run) const { merged[run] = codes[runs[run]]; }
};

struct CountRunsBefore {
    SubsetView starts;
    Offset* offsets;
    HALOSOLVE_HD void operator()(Offset row) const { offsets[row] = starts.position(offsets[row]); }
};

Buffer<Origin> merge_duplicates(RawRows& raw) {
    const Stream& stream = raw.offsets.stream();
    Buffer<Index>& codes = raw.columns.codes;
    const Offset rows = raw.offsets.size() - 1, entries = codes.size();
    const Subset starts = select(stream, entries + 1, StartsRun{raw.offsets.data(), codes.data(), rows, entries});
    Buffer<Origin> runs = compact<Origin>(stream, entries + 1, starts, TheIndex{});
    Buffer<Index> merged(stream, runs.size() - 1);
    for_each(stream, merged.size(), KeepRunStart{runs.data(), codes.data(), merged.data()});
    codes = std::move(merged);
    for_each(stream, rows + 1, CountRunsBefore{starts.view(), raw.offsets.data()});
    return runs;
}

}  // namespace

void require_sortable(const Stream& stream, Offset entries) {
    const Offset most = lesser<Offset>(stream.entry_limit(), std::numeric_limits<Origin>::max());
    if (entries <= most) return;
    bad_input("a rank has {} entries, and can take more than {} only as CSR rows with ascending, distinct columns",
              entries, most);
}

Buffer<Origin> number_entries(const Stream& stream, Offset entries) {
    require_sortable(stream, entries);
    Buffer<Origin> origins(stream, entries);
    for_each(stream, entries, Number{origins.data()});
    return origins;
}

EntryMap make_canonical(RawRows& raw) {
    EntryMap map{std::move(raw.origins), {}};
    if (raw.canonical || is_canonical(raw)) return map;
    if (map.origins.empty()) map.origins = number_entries(raw.offsets.stream(), raw.columns.codes.size());
    sort_rows(raw.offsets, raw.columns.codes, map.origins);
    if (!is_canonical(raw)) map.runs = merge_duplicates(raw);
    return map;
}

}  // namespace halosolve
