#include <halosolve/distribution/redistribution.hpp>
#include <halosolve/distribution/relocation.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

template <class T>
class OnPartitions final : public Relocation<T> {
public:
    OnPartitions(const Matrix<T>& A, const Partition& rows, const Partition& columns)
        : copy_(A, rows, columns), rows_there_(A.rows(), rows), columns_back_(columns, A.columns()) {
        if (rows != columns || A.rows() != A.columns()) columns_there_.emplace(A.columns(), columns);
        A.context().communicator().agree([&] {
            b_.emplace(rows);
            x_.emplace(columns);
        });
    }

    const Matrix<T>* matrix() const override { return &copy_.matrix(); }
    Vector<T>& b() override { return *b_; }
    Vector<T>& x() override { return *x_; }

    void take_values() override { copy_.refresh(); }
    void take(const Vector<T>& b, const Vector<T>& x) override {
        there(false).apply(b, *b_);
        there(true).apply(x, *x_);
    }
    void give_back(Vector<T>& x) override { columns_back_.apply(*x_, x); }

    std::optional<Vector<T>> copy_of(const Vector<T>& v, bool of_columns) override {
        const Partition& to = (of_columns ? x_ : b_)->partition();
        Vector<T> moved = to.context().communicator().agree([&] { return Vector<T>(to); });
        there(of_columns).apply(v, moved);
        return moved;
    }

private:
    Redistribution<T>& there(bool of_columns) { return of_columns && columns_there_ ? *columns_there_ : rows_there_; }

    RedistributedMatrix<T> copy_;
    Redistribution<T> rows_there_, columns_back_;
    std::optional<Redistribution<T>> columns_there_;  // where they differ from the rows
    std::optional<Vector<T>> b_, x_;
};

}  // namespace

template <class T>
std::unique_ptr<Relocation<T>> relocate_to(const Matrix<T>& A, const Partition& rows, const Partition& columns) {
    return std::make_unique<OnPartitions<T>>(A, rows, columns);
}

#define INSTANTIATE(T) \
    template std::unique_ptr<Relocation<T>> relocate_to(const Matrix<T>&, const Partition&, const Partition&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
