// Splits canonical rows into the local and the halo part, and plans the exchange.
#include <halosolve/distribution/assembly.hpp>
#include <halosolve/kernels/searches.hpp>
#include <halosolve/kernels/select.hpp>

namespace halosolve {
namespace {

struct HasHalo {
    const Offset* offsets;
    const Index* codes;
    Index owned_columns;

    HALOSOLVE_HD bool operator()(Offset row) const {
        const Offset begin = offsets[row], end = offsets[row + 1];
        return begin < end && (codes[begin] < 0 || codes[end - 1] >= owned_columns);
    }
};

struct CountHaloEntries : HasHalo {
    const Index* rows;
    Trim* trims;
    Offset* counts;

    HALOSOLVE_HD Offset operator()(Offset j) const {
        const Index* row = codes + offsets[rows[j]];
        const Offset length = offsets[rows[j] + 1] - offsets[rows[j]];
        const Trim ends{static_cast<Index>(lower_bound(row, length, 0)),
                        static_cast<Index>(length - lower_bound(row, length, owned_columns))};
        trims[j] = ends;
        return counts[j] = ends.front + ends.back;
    }
};

struct CopyHaloColumn {
    EntryFinder entries;
    const Offset* halo_offsets;
    const Index* codes;
    Index owned_columns, halo_below;
    Index* indices;

    HALOSOLVE_HD void operator()(Offset e, Offset j) const {
        const Index code = codes[entries(static_cast<Index>(j), static_cast<Index>(e - halo_offsets[j]))];
        indices[e] = halo_below + (code < 0 ? code : code - owned_columns);
    }
};

// Finds the rows that have halo entries, and returns those entries as CSR.
CsrPattern extract_halo(Assembly& assembly, const ColumnCodes& columns, Index owned_columns) {
    const Stream& stream = assembly.offsets.stream();
    const HasHalo has_halo{assembly.offsets.data(), columns.codes.data(), owned_columns};
    assembly.halo_rows.list = Buffer<Index>(stream, 0);
    if (assembly.halo_columns.empty()) return {};
    assembly.halo_rows = select_rows(stream, static_cast<Index>(assembly.offsets.size() - 1), has_halo);
    const Offset rows = assembly.halo_rows.size;
    assembly.halo_entries = Buffer<Trim>(stream, rows);
    CsrPattern csr{Buffer<Offset>(stream, rows + 1), {}};
    const CountHaloEntries count{has_halo, assembly.halo_rows.list.data(), assembly.halo_entries.data(),
                                 csr.offsets.data()};
    csr.indices = Buffer<Index>(stream, for_each(stream, rows, count));
    counts_to_offsets(csr.offsets);
    for_each_in_rows(stream, csr.indices.size(), csr.offsets.data(), rows,
                     CopyHaloColumn{assembly.halo_finder(), csr.offsets.data(), columns.codes.data(), owned_columns,
                                    columns.halo_below, csr.indices.data()});
    return csr;
}

}  // namespace

std::vector<Neighbor> owners_of(const Partition& partition, const std::vector<GlobalIndex>& positions) {
    std::vector<Neighbor> owners;
    for (auto begin = positions.begin(); begin != positions.end();) {
        const int rank = partition.owner(*begin);
        const auto end = std::lower_bound(begin, positions.end(), partition.first(rank + 1));
        owners.push_back({rank, end - begin});
        begin = end;
    }
    return owners;
}

std::shared_ptr<const HaloPlan> plan_halo(const Partition& columns, const ConstView<GlobalIndex>& halo_columns) {
    const Context& context = columns.context();
    std::vector<Neighbor> owners;
    std::vector<Index> offsets;
    context.communicator().agree([&] {
        const std::vector<GlobalIndex> wanted = halo_columns.to_host();
        owners = owners_of(columns, wanted);
        for (const Neighbor& owner : owners) {
            const GlobalIndex first = columns.first(owner.rank);
            for (Offset k = 0; k < owner.count; ++k)
                offsets.push_back(static_cast<Index>(wanted[offsets.size()] - first));
        }
    });
    return std::make_shared<HaloPlan>(context.communicator(), context.stream(), std::move(owners), offsets);
}

Assembly::Assembly(const Partition& rows, const Partition& columns, RawRows raw, Format format)
    : migration(std::move(raw.migration)),
      hermitian_from(raw.hermitian_from),
      halo_columns(std::move(raw.columns.halo_columns)) {
    const Stream& stream = rows.context().stream();
    rows.context().communicator().agree([&] {
        map = make_canonical(raw);
        offsets = std::move(raw.offsets);
        const CsrPattern csr = extract_halo(*this, raw.columns, columns.local_size());

        // Each row and column of the halo takes 20 bytes or more in lists and buffers.
        const bool large_halo = 8 * (halo_rows.size + halo_columns.size()) > raw.columns.codes.size();

        RowRanges inside = local_finder().local;
        inside.columns = columns.local_size();
        inside.indices = raw.columns.codes.data();
        inside.compress = raw.compress;
        inside.compact = large_halo;
        local = std::make_shared<SparsePattern>(stream, inside, format);
        raw.columns.codes = {};

        const RowRanges outside{.rows = static_cast<Index>(halo_rows.size),
                                .columns = static_cast<Index>(halo_columns.size()),
                                .offsets = csr.offsets.data(),
                                .indices = csr.indices.data(),
                                .compact = large_halo};
        halo = std::make_shared<SparsePattern>(stream, outside, format);
    });
    plan = plan_halo(columns, halo_columns);
    if (columns.in_order()) return;
    rows.context().communicator().agree([&] { halo_indices = Buffer<GlobalIndex>(stream, halo_columns.size()); });
    stream.copy(halo_indices.data(), halo_columns.data(), halo_columns.bytes());
    columns.to_indices(halo_indices);
}

EntryFinder Assembly::local_finder() const {
    return {{.rows = static_cast<Index>(offsets.size() - 1),
             .offsets = offsets.data(),
             .trimmed = halo_rows.view(),
             .trims = halo_entries.data()},
            nullptr};
}

EntryFinder Assembly::halo_finder() const {
    EntryFinder finder = local_finder();
    finder.rows = halo_rows.list.data();
    return finder;
}

}  // namespace halosolve
