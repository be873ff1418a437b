// Checks that the caller's arrays fit their form, and picks the way to read them.
#include <algorithm>
#include <array>

#include <halosolve/distribution/expansion.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

using Form = GivenPattern::Form;

// Ranks that differ here would take different paths, and hang.
void require_same_form(const Communicator& communicator, const GivenPattern& given) {
    const auto [base, stored, hermitian, column_major] = given.convention;
    const std::array<int, 5> mine{static_cast<int>(given.form), given.block, base, static_cast<int>(stored), hermitian};
    const char* names[] = {"form", "block or element size", "index base", "stored triangle", "kind of symmetry"};
    const auto all = communicator.all_gather(mine);
    for (std::size_t rank = 1; rank < all.size(); ++rank) {
        const auto differs = std::mismatch(all[0].begin(), all[0].end(), all[rank].begin()).first;
        if (differs == all[0].end()) continue;
        bad_input_everywhere("ranks 0 and {} differ in the {} of their entries", rank, names[differs - all[0].begin()]);
    }
}

void check_convention(const Partition& rows, const Partition& columns, const GivenPattern& given) {
    const Convention& convention = given.convention;
    if (convention.base != 0 && convention.base != 1) bad_input("indices count from 0 or 1, not {}", convention.base);
    if (convention.stored == Stored::all) {
        if (convention.hermitian) bad_input("Hermitian entries need a stored triangle, lower or upper");
        return;
    }
    if (given.form == Form::elements) bad_input("element matrices are given whole, not as a triangle");
    if (convention.hermitian && !rows.in_order())
        bad_input("a Hermitian triangle needs a partition into runs; give both");
    if (rows != columns) bad_input("a triangle needs a square matrix, with its columns spread like its rows");
}

void check_sizes(const Partition& rows, const Partition& columns, const GivenPattern& given) {
    const Offset block = given.block, indices = given.minor.size(), values = given.values;
    if (block < 1) bad_input("a block or an element cannot have {} rows", block);
    if (std::min({given.major.size(), indices, values}) < 0) bad_input("an array cannot have a negative size");
    const auto has_for_each_index = [&](Offset count) { return values % count == 0 && values / count == indices; };
    if (given.form == Form::elements) {
        if (indices % block != 0) bad_input("{} indices do not make whole elements of {}", indices, block);
        if (has_for_each_index(block)) return;
        bad_input("{} elements of {} x {} were given, but {} values", indices / block, block, block, values);
    }
    if (given.form == Form::triplets && given.major.size() != values)
        bad_input("{} row indices were given, but {} values", given.major.size(), values);
    if (block == 1 && indices != values) bad_input("{} column indices were given, but {} values", indices, values);
    if (!has_for_each_index(block * block))
        bad_input("{} blocks of {} x {} were given, but {} values", indices, block, block, values);
    if (rows.local_size() % block != 0 || columns.size() % block != 0) {
        bad_input("a rank's {} rows, and the {} columns, must both be whole blocks of {}", rows.local_size(),
                  columns.size(), block);
    }
}

}  // namespace

RawRows raw_rows(const Partition& rows, const Partition& columns, GivenPattern given) {
    const Communicator& communicator = rows.context().communicator();
    require_same_form(communicator, given);
    communicator.agree([&] {
        if (rows.context() != columns.context()) bad_input("the rows and the columns belong to different contexts");
        check_convention(rows, columns, given);
        check_sizes(rows, columns, given);
    });
    if (given.form == Form::rows && given.block > 1 && !rows.keeps_nodes(given.block))
        bad_input_everywhere("blocks of {} need a partition that keeps each block's rows together, in order",
                             given.block);
    given.major = given.major.counted_from(given.convention.base);
    given.minor = given.minor.counted_from(given.convention.base);
    if (given.form == Form::elements || given.block > 1 || given.convention.stored != Stored::all)
        return raw_rows_by_expansion(rows, columns, given);
    if (given.form == Form::rows) return raw_rows_from_csr(rows, columns, given.major, given.minor);
    return raw_rows_from_triplets(rows, columns, given.major, given.minor);
}

}  // namespace halosolve
