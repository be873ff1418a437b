// A matrix's entries between reading and assembly.
#pragma once

#include <memory>
#include <utility>

#include <halosolve/distribution/matrix.hpp>

namespace halosolve {

// Owns a rank's CSR rows or triplets, at first in host memory. T is double or Complex<double>.
template <class T>
class MatrixEntries {
public:
    // An array of the entries, and whatever keeps it alive.
    template <class Array>
    struct Owned {
        Array array;
        std::shared_ptr<const void> owner;

        template <class Container>
        static Owned of(Container container) {
            const auto kept = std::make_shared<const Container>(std::move(container));
            return {*kept, kept};
        }
    };

    // `major` has the offsets of CSR rows, or the row of each triplet.
    MatrixEntries(Partition rows, Partition columns, bool triplets, Owned<Indices> major, Owned<Indices> minor,
                  Owned<Values<T>> values);
    MatrixEntries(const Partition& rows, const Partition& columns, HostRows<T> entries);

    const Partition& rows() const { return rows_; }
    const Partition& columns() const { return columns_; }
    // In the order that Matrix::update_values() takes.
    Values<T> values() const { return values_.array; }
    // Of this rank's arrays.
    Offset bytes() const;

    // Moves the arrays to the device, with 32-bit indices where they fit. Collective.
    void upload();
    // Collective.
    Matrix<T> assemble(Format format = Format::automatic) const;
    // Frees the arrays, and leaves no entries.
    void clear() {
        major_ = minor_ = {};
        values_ = {};
    }

private:
    Partition rows_, columns_;
    bool triplets_, uploaded_ = false;
    Owned<Indices> major_, minor_;
    Owned<Values<T>> values_;
};

}  // namespace halosolve
