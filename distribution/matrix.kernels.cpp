// The half of assembly that moves values.
#include <halosolve/distribution/assembly.hpp>
#include <halosolve/distribution/elimination.hpp>
#include <halosolve/distribution/given_array.hpp>
#include <halosolve/distribution/matrix.hpp>
#include <halosolve/distribution/migrating_values.hpp>
#include <halosolve/kernels/coordinates.hpp>
#include <halosolve/kernels/rows.hpp>
#include <halosolve/kernels/sparse_conversion.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {
namespace {

using Form = GivenPattern::Form;

// Gives an entry its share of the given values first <= g < first + count. Pieces come in order, so an entry's first
// source sets it and the others add to it, just as if they had come together.
template <class T>
struct TakeValues {
    EntryFinder find;
    const Origin* origins;
    const Origin* runs;
    const T* piece;
    Offset first, count;
    const T* arrived;  // with the last piece: the values of other ranks, which follow it
    Stored hermitian_from;

    HALOSOLVE_HD void operator()(Index row, Index k, Index column, T& value) const {
        const Offset e = find(row, k), begin = runs ? runs[e] : e, end = runs ? runs[e + 1] : e + 1;
        for (Offset j = begin; j < end; ++j) {
            const Offset at = (origins ? origins[j] : j) - first;
            if (at < 0 || (at >= count && !arrived)) continue;
            T term = at < count ? piece[at] : arrived[at - count];
            if (is_complex<T> && is_conjugated(row, k, column)) term = conjugate(term);
            value = j == begin ? term : value + term;
        }
    }

    HALOSOLVE_HD bool is_conjugated(Index row, Index k, Index column) const {
        if (hermitian_from == Stored::all || (!find.rows && column == row)) return false;
        const bool below = find.rows ? k < find.local.trims[row].front : column < row;
        return below == (hermitian_from == Stored::upper);
    }
};

// Columns are looked up in `table`, or without one count from first_column. Null `columns` or `values` are not wanted;
// for `places`, see copy_values().
template <class T>
struct UnpackEntry {
    EntryFinder find;
    const GlobalIndex* table;
    GlobalIndex first_column;
    GlobalIndex* columns;
    const Origin* places;
    T* values;

    HALOSOLVE_HD void operator()(Index row, Index k, Index column, const T& value) const {
        const Offset e = find(row, k);
        if (columns) columns[e] = table ? table[column] : first_column + column;
        if (!values) return;
        if (!places)
            values[e] = value;
        else if (places[e] != nowhere)
            values[places[e]] = value;
    }
};

}  // namespace

template <class T>
struct Matrix<T>::Parts {
    Partition rows, columns;
    std::shared_ptr<const Assembly> shared;  // with converted copies, so it gives up its patterns to the parts
    LocalMatrix<T> local, halo;
    const Assembly& assembly = *shared;
    HaloExchange<T> exchange{assembly.plan};
    Offset given = 0, nonzeros = 0, version = 0;
    Buffer<char> staging{};  // kept from the first update on, so that later ones allocate nothing
    std::optional<MigratingValues<T>> migrating{};  // likewise
    std::optional<Elimination<T>> elimination{};
    std::shared_ptr<TransposedParts<T>> transposed{};

    static std::unique_ptr<Parts> make(const Partition& rows, const Partition& columns, RawRows raw, Values<T> values,
                                       Format format) {
        const Communicator& communicator = rows.context().communicator();
        Assembly assembly(rows, columns, std::move(raw), format);
        auto parts = communicator.agree([&] {
            const auto made = std::make_shared<Assembly>(std::move(assembly));
            return std::unique_ptr<Parts>(new Parts{rows, columns, made, LocalMatrix<T>(std::move(made->local)),
                                                    LocalMatrix<T>(std::move(made->halo))});
        });
        parts->given = values.size();
        parts->nonzeros = communicator.sum(parts->local.entries() + parts->halo.entries());
        parts->set_values(values);
        parts->staging = {};
        parts->migrating.reset();
        return parts;
    }

    template <class Entries>
    static std::unique_ptr<Parts> make(const Partition& rows, const Partition& columns, Form form, int block,
                                       const Indices& major, const Indices& minor, const Entries& entries,
                                       Format format) {
        const Activity activity(rows.context().communicator(), "assembly");
        const GivenPattern given{form, block, major, minor, entries.values.size(), entries.convention};
        return make(rows, columns, raw_rows(rows, columns, given), entries.values, format);
    }

    void take(const T* values, const T* arrived) {
        const auto take_piece = [&](const void* piece, Offset first, Offset n) {
            TakeValues<T> step{assembly.local_finder(),
                               assembly.map.origins.data(),
                               assembly.map.runs.data(),
                               static_cast<const T*>(piece),
                               first,
                               n,
                               first + n == given ? arrived : nullptr,
                               assembly.hermitian_from};
            for_each_entry(local.view(), step);
            step.find = assembly.halo_finder();
            for_each_entry(halo.view(), step);
        };
        if (given == 0) return take_piece(nullptr, 0, 0);
        for_each_piece(rows.context().stream(), values, given, sizeof(T), staging, take_piece);
    }

    void unpack(Columns numbering, GlobalIndex* indices, const Origin* places, T* values) const {
        const bool translated = indices && numbering == Columns::indices && !columns.in_order();
        const Buffer<GlobalIndex> owned = translated ? columns.indices() : Buffer<GlobalIndex>();
        const GlobalIndex* others = (translated ? assembly.halo_indices : assembly.halo_columns).data();
        for_each_entry(local.view(),
                       UnpackEntry<T>{assembly.local_finder(), owned.data(), columns.first(), indices, places, values});
        for_each_entry(halo.view(), UnpackEntry<T>{assembly.halo_finder(), others, 0, indices, places, values});
    }

    void set_values(Values<T> values) {
        const Context& context = rows.context();
        const Activity activity(context.communicator(), "new values");
        context.communicator().agree([&] {
            if (values.size() != given) bad_input("{} values were given for {} entries", values.size(), given);
            if (assembly.migration && !migrating) migrating.emplace(context, *assembly.migration);
        });
        const T* arrived = migrating ? migrating->move(values.data()) : nullptr;
        change_and_eliminate([&] { take(values.data(), arrived); });
    }

    template <class Change>
    void change_and_eliminate(Change change) {
        change_values([&] {
            change();
            if (elimination) elimination->take_out(assembly, local, halo);
        });
        if (elimination) elimination->keep_what_was_taken();
    }

    template <class Change>
    void change_values(Change change) {
        ++version;
        rows.context().communicator().agree([&] {
            change();
            local.values_changed();
            halo.values_changed();
            rows.context().stream().synchronize();
        });
    }
};

template <class T>
Matrix<T>::Matrix(const Partition& rows, const Partition& columns, const CsrRows<T>& entries, Format format)
    : parts_(Parts::make(rows, columns, Form::rows, 1, entries.offsets, entries.columns, entries, format)) {}

template <class T>
Matrix<T>::Matrix(const Partition& rows, const Partition& columns, const Triplets<T>& entries, Format format)
    : parts_(Parts::make(rows, columns, Form::triplets, 1, entries.rows, entries.columns, entries, format)) {}

template <class T>
Matrix<T>::Matrix(const Partition& rows, const Partition& columns, const BlockCsrRows<T>& entries, Format format)
    : parts_(Parts::make(rows, columns, Form::rows, entries.block_size, entries.offsets, entries.columns, entries,
                         format)) {}

template <class T>
Matrix<T>::Matrix(const Partition& rows, const Elements<T>& entries, Format format)
    : parts_(Parts::make(rows, rows, Form::elements, entries.size, {}, entries.indices, entries, format)) {}

template <class T>
Matrix<T>::Matrix(const Partition& rows, const Partition& columns, RawRows&& raw, Values<T> values)
    : parts_(Parts::make(rows, columns, std::move(raw), values, Format::automatic)) {}

template <class T>
void Matrix<T>::eliminate(const Indices& fixed_rows, int base) {
    if (parts_->elimination) bad_input_everywhere("rows of this matrix were already eliminated; name them all at once");
    parts_->elimination.emplace(*this, fixed_rows, base);
    parts_->change_and_eliminate([] {});
}

template <class T>
void Matrix<T>::lift(const Vector<T>& x, Vector<T>& b) const {
    if (!parts_->elimination) bad_input_everywhere("there is nothing to lift, since no rows were eliminated");
    parts_->elimination->lift(x, b);
}

template <class T>
Matrix<T>::Matrix(const MatrixPattern& pattern)
    : parts_(new Parts{pattern.rows, pattern.columns, pattern.assembly, LocalMatrix<T>(pattern.local),
                       LocalMatrix<T>(pattern.halo)}) {
    parts_->given = pattern.given;
    parts_->nonzeros = pattern.nonzeros;
}

template <class T>
MatrixPattern Matrix<T>::pattern() const {
    return {rows(), columns(), parts_->shared, local().pattern(), halo().pattern(), parts_->given, nonzeros()};
}

template <class T>
void Matrix<T>::change_values(const std::function<void(const SparseView<T>&, const SparseView<T>&)>& change) {
    parts_->change_values([&] { change(local(), halo()); });
}

// Packing keeps the order within each row, which is all that the assembly's maps rely on.
template <class T>
Matrix<T> Matrix<T>::converted(Format format) const {
    Matrix result = context().communicator().agree([&] {
        std::unique_ptr<Parts> copy(
            new Parts{rows(), columns(), parts_->shared, pack(local().view(), format), pack(halo().view(), format)});
        copy->given = parts_->given;
        copy->nonzeros = nonzeros();
        copy->version = version();
        return Matrix(std::move(copy));
    });
    if (parts_->elimination) result.parts_->elimination.emplace(*parts_->elimination);
    return result;
}

template <class T>
Matrix<T>& Matrix<T>::operator=(Matrix&& other) noexcept {
    parts_ = std::move(other.parts_);
    ++generation_;
    return *this;
}

// clang-format off
template <class T> Matrix<T>::Matrix(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
template <class T> Matrix<T>::Matrix(Matrix&&) noexcept = default;
template <class T> Matrix<T>::~Matrix() = default;
template <class T> void Matrix<T>::update_values(Values<T> values) { parts_->set_values(values); }
template <class T> Offset Matrix<T>::version() const { return parts_->version; }
template <class T> const Partition& Matrix<T>::rows() const { return parts_->rows; }
template <class T> const Partition& Matrix<T>::columns() const { return parts_->columns; }
template <class T> Offset Matrix<T>::nonzeros() const { return parts_->nonzeros; }
template <class T> const LocalMatrix<T>& Matrix<T>::local() const { return parts_->local; }
template <class T> const LocalMatrix<T>& Matrix<T>::halo() const { return parts_->halo; }
template <class T> const RowSet& Matrix<T>::halo_rows() const { return parts_->assembly.halo_rows; }
template <class T> ConstView<GlobalIndex> Matrix<T>::halo_columns() const { return parts_->assembly.halo_columns; }
template <class T> ConstView<Offset> Matrix<T>::row_offsets() const { return parts_->assembly.offsets; }
template <class T> HaloExchange<T>& Matrix<T>::exchange() const { return parts_->exchange; }
template <class T> std::shared_ptr<TransposedParts<T>>& Matrix<T>::transposed_parts() const {
    return parts_->transposed;
}
// clang-format on

template <class T>
DeviceRows<T> Matrix<T>::unpack(Columns numbering) const {
    const Offset entries = owned_nonzeros();
    DeviceRows<T> mine{parts_->assembly.offsets, {context().stream(), entries}, {context().stream(), entries}};
    parts_->unpack(numbering, mine.columns.data(), nullptr, mine.values.data());
    return mine;
}

template <class T>
void Matrix<T>::copy_values(const Origin* places, T* values) const {
    parts_->unpack(Columns::positions, nullptr, places, values);
}

template <class T>
void Matrix<T>::copy_columns(Columns numbering, GlobalIndex* columns) const {
    parts_->unpack(numbering, columns, nullptr, nullptr);
}

template <class T>
HostRows<T> Matrix<T>::to_host(Columns numbering) const {
    const DeviceRows<T> mine = unpack(numbering);
    return {mine.offsets.to_host(), mine.columns.to_host(), mine.values.to_host()};
}

#define INSTANTIATE(T) template class Matrix<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
