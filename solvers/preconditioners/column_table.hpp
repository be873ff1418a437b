// A hash table from one row's columns to its values. With it a CPU subtracts another row with one look for each entry.
#pragma once

#include <cstdint>
#include <vector>

#include <halosolve/storage/types.hpp>

namespace halosolve {

// A Row has `columns`, `values` and a `length`. A thread can have one table of each type at a time.
template <class T>
class ColumnTable {
public:
    // It stays empty for a row that would crowd it.
    template <class Row>
    ColumnTable(const Row& lower, Index middle, T& diagonal, const Row& upper) {
        if (Offset{lower.length} + upper.length >= most_entries) return;
        add(middle, diagonal);
        for (const Row* part : {&lower, &upper}) {
            for (Index k = 0; k < part->length; ++k) add(part->columns[k], part->values[k]);
        }
    }
    ColumnTable(const ColumnTable&) = delete;
    ColumnTable& operator=(const ColumnTable&) = delete;
    ~ColumnTable() {
        for (int k = 0; k < size_; ++k) cells_[taken_[k]].release();
    }

    // Subtracts factor * other where both have an entry. It declines a row so long that searching it is faster.
    template <class Row>
    bool subtract(T factor, const Row& other) const {
        if (other.length > 16 * size_) return false;
        for (Index k = 0; k < other.length; ++k) *cells_[place_of(other.columns[k])].value -= factor * other.values[k];
        return size_ > 0;
    }

private:
    static constexpr int bits = 10, most_entries = 1 << (bits - 2);

    // No branch could foresee whether the row has a column, so a free cell takes the subtraction too.
    struct Cell {
        std::uint32_t key = 0;  // 1 + the column, or 0 if it is free
        T spare{};
        T* value = &spare;

        void release() {
            key = 0;
            value = &spare;
        }
    };

    // If it is inlined, g++ looks the address up again at every use.
    __attribute__((noinline)) static Cell* of_this_thread() {
        thread_local std::vector<Cell> cells(1 << bits);
        return cells.data();
    }

    // The column's cell, or the free one that it would get.
    std::uint32_t place_of(Index column) const {
        const std::uint32_t key = column + 1U;
        std::uint32_t at = key * 0x9E3779B9U >> (32 - bits);
        while (std::uint64_t{cells_[at].key} * (cells_[at].key ^ key) != 0) at = (at + 1) % (1U << bits);
        return at;
    }

    void add(Index column, T& value) {
        Cell& cell = cells_[taken_[size_++] = place_of(column)];
        cell.key = column + 1U;
        cell.value = &value;
    }

    Cell* cells_ = of_this_thread();
    std::uint32_t taken_[most_entries];
    int size_ = 0;
};

}  // namespace halosolve
