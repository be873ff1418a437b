#include <algorithm>
#include <exception>

#include <fmt/core.h>
#include <omp.h>

#include <halosolve/io/stored_arrays.hpp>

namespace halosolve::io {
namespace {

// Indices are checked while they are still in the cache, and a bad one is met before much memory is touched.
constexpr Offset index_block = Offset{1} << 16, value_block = Offset{1} << 18;

// Copies indices, which may be in place already, and returns whether all are from 0 to `largest`. It gathers sign bits,
// since that vectorises where comparing 64-bit numbers does not.
template <class From, class To>
bool take_indices(std::span<From> from, To* to, From largest) {
    using Bits = std::make_unsigned_t<From>;
    Bits signs = 0;
    for (std::size_t i = 0; i < from.size(); ++i) {
        signs |= static_cast<Bits>(from[i]) | (static_cast<Bits>(largest) - static_cast<Bits>(from[i]));
        if constexpr (!std::is_same_v<From, To>) to[i] = static_cast<To>(from[i]);
    }
    return static_cast<From>(signs) >= 0;
}

}  // namespace

ArrayReader::ArrayReader(const FileObject& object, const ArrayLayout& layout, Open open, int threads)
    : object_(object),
      layout_(layout),
      open_(std::move(open)),
      threads_(threads),
      major_size_(layout.by_columns ? object.columns : object.rows),
      minor_size_(layout.by_columns ? object.rows : object.columns) {}

void ArrayReader::expect(Offset entries, int index_arrays) {
    progress_ = {object_.options, entries * (index_arrays + (layout_.iso ? 0 : parts_per_value(object_.complex)))};
}

// Each thread has a run of blocks, so that two seldom clear the same new page.
void ArrayReader::in_blocks(const StoredArray& array, NumberKind kind, Offset first, Offset count, Offset block,
                            const std::function<void(Offset done, Offset count)>& read) {
    const int threads = array.takes_threads(kind) ? threads_ : 1;
    const Offset step = round_up(block, array.granule()), stride = threads == 1 ? step : Offset{threads} << 22;
    for (Offset done = 0; done < count;) {
        const Offset batch = lesser(count - done, stride - (first + done) % stride);
        std::vector<std::exception_ptr> failures(threads);
#pragma omp parallel for schedule(static, 1) num_threads(threads) if (batch > step)
        for (int thread = 0; thread < threads; ++thread) {
            try {
                const Offset end = done + batch * (thread + 1) / threads;
                for (Offset at = done + batch * thread / threads; at < end; at += step)
                    read(at, lesser(step, end - at));
            } catch (...) {
                failures[thread] = std::current_exception();
            }
        }
        for (const std::exception_ptr& failure : failures) {
            if (failure) std::rethrow_exception(failure);
        }
        done += batch;
        progress_.advance(batch);
    }
}

IndexArray ArrayReader::read_indices(const std::string& name, Offset first, Offset count, GlobalIndex largest,
                                     const std::function<std::string(Offset at, GlobalIndex index)>& complaint) {
    IndexArray indices;
    if (count == 0) return indices;
    const std::unique_ptr<StoredArray> array = open_(name);
    indices.resize(count, largest);
    std::vector<HostArray<GlobalIndex>> staging(threads_);
    const bool narrow = array->narrow();
    indices.visit([&]<class I>(HostArray<I>& all) {
        in_blocks(*array, NumberKind::integers, first, count, index_block, [&](Offset done, Offset now) {
            const std::span<I> block(all.data() + done, now);
            std::span<GlobalIndex> wide;
            if constexpr (std::is_same_v<I, Index>) {
                if (narrow) {
                    array->read_narrow(first + done, block);
                    if (take_indices(block, block.data(), static_cast<Index>(largest))) return;
                }
                HostArray<GlobalIndex>& staged = staging[omp_get_thread_num()];
                staged.resize(now);
                wide = staged;
            } else {
                wide = block;
            }
            array->read(first + done, wide);
            if (take_indices(wide, block.data(), largest)) return;
            const auto bad = std::ranges::find_if(wide, [&](GlobalIndex i) { return i < 0 || i > largest; });
            bad_input("{}", complaint(first + done + (bad - wide.begin()), *bad));
        });
    });
    return indices;
}

IndexArray ArrayReader::read_places(const std::string& name, Offset first, Offset count, GlobalIndex size) {
    return read_indices(name, first, count, size - 1, [&](Offset at, GlobalIndex index) {
        return fmt::format("{}[{}] is {}, outside 0 to {}", name, at, index, size - 1);
    });
}

HostArray<double> ArrayReader::read_values(Offset first, Offset count) {
    const int width = parts_per_value(object_.complex);
    HostArray<double> parts(count * width);
    if (count == 0) return parts;
    const std::unique_ptr<StoredArray> array = open_(layout_.values);
    if (layout_.iso) {
        array->read(0, std::span(parts).first(width));
        for (std::size_t i = width; i < parts.size(); ++i) parts[i] = parts[i - width];
        return parts;
    }
    in_blocks(*array, NumberKind::reals, first * width, count * width, value_block,
              [&](Offset done, Offset now) { array->read(first * width + done, std::span(parts).subspan(done, now)); });
    return parts;
}

// Neighbouring ranks read the pointer between them, so together they check the whole array.
IndexArray ArrayReader::read_pointers(GlobalIndex first_line, Offset lines) {
    const auto complaint = [&](Offset at, GlobalIndex pointer) {
        return fmt::format("{}[{}] is {}, but pointers must rise from 0 to the {} stored values", layout_.pointers, at,
                           pointer, object_.stored);
    };
    IndexArray pointers = read_indices(layout_.pointers, first_line, lines + 1, object_.stored, complaint);
    pointers.visit([&](const auto& array) {
        const auto refuse = [&](Offset i) { bad_input("{}", complaint(first_line + i, array[i])); };
        if (first_line == 0 && array.front() != 0) refuse(0);
        auto signs = array.front();
        for (Offset i = 0; i < lines; ++i) signs |= array[i + 1] - array[i];
        if (signs < 0) refuse(std::is_sorted_until(array.begin(), array.end()) - array.begin());
        if (first_line + lines == layout_.lines && array.back() != object_.stored) refuse(lines);
    });
    return pointers;
}

RawEntries ArrayReader::read_lines(GlobalIndex first_line, IndexArray pointers) {
    const Offset lines = pointers.size() - 1, first = pointers[0], count = pointers[lines] - first;
    const bool listed = !layout_.major.empty();
    const IndexArray majors = read_places(layout_.major, first_line, listed ? lines : 0, major_size_);
    const auto line_of = [&](Offset k) { return listed ? majors[k] : first_line + k; };

    expect(count, 1);
    RawEntries entries;
    entries.form = RawEntries::Form::csr;
    entries.columns = read_indices(layout_.minor, first, count, minor_size_ - 1, [&](Offset at, GlobalIndex index) {
        const Offset k =
            pointers.visit([&](const auto& array) { return std::ranges::upper_bound(array, at) - array.begin() - 1; });
        return fmt::format("{}[{}], in {} {}, is {}, outside 0 to {}", layout_.minor, at,
                           layout_.by_columns ? "column" : "row", line_of(k), index, minor_size_ - 1);
    });
    entries.parts = read_values(first, count);
    pointers.visit([&](auto& array) {
        for (auto& pointer : std::span(array).first(first > 0 ? array.size() : 0)) pointer -= first;
    });
    entries.offsets = std::move(pointers);
    if (listed || layout_.by_columns) entries.spell_out_rows(major_size_, line_of);
    return entries;
}

RawEntries ArrayReader::read_coordinates(const Context& context) {
    const auto [first, count] = equal_share(context, object_.stored);
    expect(count, layout_.minor.empty() ? 1 : 2);
    RawEntries entries;
    entries.rows = read_places(layout_.major, first, count, major_size_);
    if (layout_.minor.empty()) {
        entries.columns.resize(count);
        entries.columns.fill(0, count, 0);
    } else {
        entries.columns = read_places(layout_.minor, first, count, minor_size_);
    }
    entries.parts = read_values(first, count);
    return entries;
}

RawEntries ArrayReader::read_dense(const Partition& rows) {
    const bool column = object_.columns == 1;
    const auto [first, count] =
        column ? Share{rows.first(), rows.local_size()} : equal_share(rows.context(), object_.rows * object_.columns);
    expect(count, 0);
    RawEntries entries;
    entries.parts = read_values(first, count);
    if (column) {
        entries.form = RawEntries::Form::dense;
        return entries;
    }
    entries.rows.reserve(count);
    entries.columns.reserve(count);
    for (Offset e = first; e < first + count; ++e) {
        entries.rows.push_back(e / minor_size_);
        entries.columns.push_back(e % minor_size_);
    }
    return entries;
}

RawEntries ArrayReader::read(const Partition& rows) {
    RawEntries entries;
    if (layout_.dense()) {
        entries = read_dense(rows);
    } else if (layout_.pointers.empty()) {
        entries = read_coordinates(rows.context());
    } else {
        const bool own_rows = layout_.major.empty() && !layout_.by_columns;
        const auto [first, count] =
            own_rows ? Share{rows.first(), rows.local_size()} : equal_share(rows.context(), layout_.lines);
        entries = read_lines(first, read_pointers(first, count));
    }
    if (layout_.by_columns) std::swap(entries.rows, entries.columns);
    return entries;
}

}  // namespace halosolve::io
