// Splits canonical rows into the local and the halo part, and plans the exchange.
#include <halosolve/distribution/assembly.hpp>
#include <halosolve/kernels/select.hpp>

namespace halosolve {
namespace {

struct FindLocalRange {
    const Offset* offsets;
    const Index* codes;
    Index owned_columns;
    Offset* begin;
    Offset* end;

    HALOSOLVE_HD void operator()(Offset row) const {
        const Offset first = offsets[row], length = offsets[row + 1] - first;
        const bool inside = length == 0 || (codes[first] >= 0 && codes[first + length - 1] < owned_columns);
        begin[row] = first + (inside ? 0 : lower_bound(codes + first, length, 0));
        end[row] = first + (inside ? length : lower_bound(codes + first, length, owned_columns));
    }
};

struct HaloLength {
    EntryFinder entries;

    HALOSOLVE_HD Offset of(Offset row) const {
        return entries.offsets[row + 1] - entries.offsets[row] - (entries.local_end[row] - entries.local_begin[row]);
    }
    HALOSOLVE_HD bool operator()(Offset row) const { return of(row) > 0; }
};

struct CountHaloEntries {
    HaloLength length;
    Offset* counts;
    HALOSOLVE_HD Offset operator()(Offset j) const { return counts[j] = length.of(length.entries.rows[j]); }
};

struct CopyHaloColumn {
    EntryFinder entries;
    const Offset* halo_offsets;
    Offset halo_rows;
    const Index* codes;
    Index owned_columns, halo_below;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset e) const {
        const Offset j = lower_bound(halo_offsets, halo_rows, e + 1) - 1;
        const Index code = codes[entries(static_cast<Index>(j), static_cast<Index>(e - halo_offsets[j]))];
        indices[e] = halo_below + (code < 0 ? code : code - owned_columns);
    }
};

// The halo part as CSR.
CsrPattern extract_halo(const Assembly& assembly, const ColumnCodes& columns, Index owned_columns) {
    const Stream& stream = assembly.offsets.stream();
    const Offset rows = assembly.halo_rows.size;
    if (rows == 0) return {};
    CsrPattern csr{Buffer<Offset>(stream, rows + 1), {}};
    csr.indices =
        Buffer<Index>(stream, for_each(stream, rows, CountHaloEntries{{assembly.halo_finder()}, csr.offsets.data()}));
    counts_to_offsets(csr.offsets);
    for_each(stream, csr.indices.size(),
             CopyHaloColumn{assembly.halo_finder(), csr.offsets.data(), rows, columns.codes.data(), owned_columns,
                            columns.halo_below, csr.indices.data()});
    return csr;
}

std::shared_ptr<const HaloPlan> plan_halo(const Partition& columns, const Buffer<GlobalIndex>& halo_columns) {
    const Context& context = columns.context();
    std::vector<Neighbor> owners;
    std::vector<Index> offsets;
    context.communicator().agree([&] {
        for (const GlobalIndex column : halo_columns.to_host()) {
            if (owners.empty() || column >= columns.first(owners.back().rank + 1))
                owners.push_back({columns.owner(column), 0});
            ++owners.back().count;
            offsets.push_back(static_cast<Index>(column - columns.first(owners.back().rank)));
        }
    });
    return std::make_shared<HaloPlan>(context.communicator(), context.stream(), std::move(owners), offsets);
}

}  // namespace

Assembly::Assembly(const Partition& rows, const Partition& columns, RawRows raw, Format format)
    : migration(std::move(raw.migration)), halo_columns(std::move(raw.columns.halo_columns)) {
    const Stream& stream = rows.context().stream();
    const Index n = rows.local_size(), owned = columns.local_size();
    rows.context().communicator().agree([&] {
        map = make_canonical(raw);
        offsets = std::move(raw.offsets);
        const Index* codes = raw.columns.codes.data();
        halo_rows.list = Buffer<Index>(stream, 0);
        if (!halo_columns.empty()) {
            local_begin = Buffer<Offset>(stream, n);
            local_end = Buffer<Offset>(stream, n);
            for_each(stream, n, FindLocalRange{offsets.data(), codes, owned, local_begin.data(), local_end.data()});
            halo_rows = select_rows(stream, n, HaloLength{local_finder()});
        }
        const EntryFinder inside = local_finder();
        local = std::make_shared<SparsePattern>(
            stream, RowRanges{n, owned, inside.local_begin, inside.local_end, codes}, format);

        const CsrPattern csr = extract_halo(*this, raw.columns, owned);
        raw.columns.codes = {};
        const Offset* starts = csr.offsets.data();
        halo = std::make_shared<SparsePattern>(
            stream,
            RowRanges{static_cast<Index>(halo_rows.size), static_cast<Index>(halo_columns.size()), starts,
                      starts ? starts + 1 : nullptr, csr.indices.data()},
            format);
    });
    plan = plan_halo(columns, halo_columns);
}

EntryFinder Assembly::local_finder() const {
    if (local_begin.empty()) return {offsets.data(), offsets.data(), offsets.data() + 1, nullptr};
    return {offsets.data(), local_begin.data(), local_end.data(), nullptr};
}

EntryFinder Assembly::halo_finder() const {
    EntryFinder finder = local_finder();
    finder.rows = halo_rows.list.data();
    return finder;
}

}  // namespace halosolve
