#include <halosolve/distribution/block_size.hpp>
#include <halosolve/distribution/matrix_rows.hpp>
#include <halosolve/kernels/sparse_structure.hpp>

namespace halosolve {
namespace {

// The sum of the hashes of a row's columns. Rows with the same columns have the same sum.
using Fingerprint = std::uint64_t;

struct HashColumn {
    Offset shift;  // keeps the halo's columns apart from the owned ones

    HALOSOLVE_HD Fingerprint operator()(Index /*row*/, Index /*k*/, Index column, const char& /*value*/) const {
        return hash(shift + column);
    }
};

struct StoreFingerprint {
    Fingerprint* rows;
    const Index* halo_rows;  // for the halo part, which adds to the local part's

    HALOSOLVE_HD void operator()(Index i, Fingerprint sum) const {
        if (halo_rows)
            rows[halo_rows[i]] += sum;
        else
            rows[i] = sum;
    }
};

// For each size, the blocks that lie whole on this rank and those of them whose rows are alike.
struct BlockCensus {
    Sums<Offset, largest_found_block> whole, alike;

    HALOSOLVE_HD BlockCensus operator+(const BlockCensus& o) const { return {whole + o.whole, alike + o.alike}; }
};

struct CountBlocks {
    const Fingerprint* rows;
    Offset count;
    GlobalIndex first;

    HALOSOLVE_HD BlockCensus operator()(Offset i) const {
        BlockCensus census{};
        bool alike = true;
        for (int size = 2; size <= largest_found_block; ++size) {
            const bool inside = i + size <= count, begins = inside && (first + i) % size == 0;
            alike = alike && inside && rows[i + size - 1] == rows[i];
            census.whole[size - 1] = begins ? 1 : 0;
            census.alike[size - 1] = begins && alike ? 1 : 0;
        }
        return census;
    }
};

int block_size_of(const Partition& rows, const PatternView& local, const PatternView& halo, const Index* halo_rows) {
    const Communicator& communicator = rows.context().communicator();
    const BlockCensus census = communicator.sum(communicator.agree([&] {
        Buffer<Fingerprint> prints(local.stream, local.rows);
        reduce_rows<char>(local, HashColumn{0}, StoreFingerprint{prints.data(), nullptr});
        reduce_rows<char>(halo, HashColumn{local.columns}, StoreFingerprint{prints.data(), halo_rows});
        return for_each(local.stream, local.rows, CountBlocks{prints.data(), local.rows, rows.first()});
    }));
    int size = largest_found_block;
    while (size > 1 && 3 * census.alike[size - 1] <= 2 * census.whole[size - 1]) --size;
    return size;
}

}  // namespace

template <class T>
int find_block_size(const Matrix<T>& A) {
    if (A.nonzeros() == 0) return 1;
    return block_size_of(A.rows(), A.local().view(), A.halo().view(), A.halo_rows().list.data());
}

#define INSTANTIATE(T) template int find_block_size(const Matrix<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
