// The rows of a sparse product that have far more terms than the rest, such as a well's or a constraint's. One warp
// would take them one after another. Here their terms are sorted by their entry of C, and each entry is a task.
#include <halosolve/kernels/crews.hpp>
#include <halosolve/kernels/product_terms.cuh>
#include <halosolve/kernels/sparse_product.hpp>

namespace halosolve::gpu {
namespace {

struct IsHeavy {
    PatternRows A, B;

    HALOSOLVE_HD bool operator()(Offset row) const {
        if (A.offsets[row + 1] - A.offsets[row] > HeavyRows::longest_left) return true;
        bool meets_one = false;
        for (Offset e = A.offsets[row]; e < A.offsets[row + 1]; ++e)
            meets_one |= B.offsets[A.indices[e] + 1] - B.offsets[A.indices[e]] > HeavyRows::longest_right;
        return meets_one;
    }
};

ProductTerms terms_of(const ProductPlan& plan, const ProductFactors& factors) {
    const ChosenRows chosen{factors.A.offsets, factors.rows, max_local_size, plan.heavy.rows.view()};
    return {plan.stream, chosen, factors.entries_of_a, factors.A, factors.B};
}

struct FindTarget {
    PatternRows C;
    Index* targets;
    Origin* numbers;
    HeavyRows::Term* terms;

    HALOSOLVE_HD void operator()(Offset number, ProductTerm term) const {
        const Offset first = C.offsets[term.row], length = C.offsets[term.row + 1] - first;
        targets[number] = static_cast<Index>(first + lower_bound(C.indices + first, length, term.column));
        numbers[number] = static_cast<Origin>(number);
        terms[number] = {static_cast<Origin>(term.left), term.right};
    }
};

struct PickTerm {
    const HeavyRows::Term* terms;
    const Origin* numbers;
    HeavyRows::Term* sorted;
    HALOSOLVE_HD void operator()(Offset i) const { sorted[i] = terms[numbers[i]]; }
};

// A call makes one value of a block of C.
template <class T>
struct SumTerms {
    const HeavyRows::Term* terms;
    const Index *starts, *targets;
    Offset runs, all;
    BlockRows<T> A, C;
    RightFactor<T> B;
    ProductPart part;

    HALOSOLVE_HD Offset end_of(Offset run) const { return run + 1 < runs ? starts[run + 1] : all; }
    HALOSOLVE_HD bool is_short(Offset task) const { return end_of(task / C.area()) - starts[task / C.area()] <= 32; }

    // The first term of a run that is from that row of B or a later one.
    HALOSOLVE_HD Offset first_from(Index row, Offset begin, Offset end) const {
        while (begin < end) {
            const Offset middle = (begin + end) / 2;
            A.pattern.indices[terms[middle].left] < row ? begin = middle + 1 : end = middle;
        }
        return begin;
    }

    template <class Crew>
    HALOSOLVE_HD void operator()(Offset task, Crew /*crew*/) const {
        const Offset run = task / C.area();
        const int place = static_cast<int>(task % C.area()), i = place / B.width, j = place % B.width;
        Offset begin = starts[run], end = end_of(run);
        if (part.adds) {
            begin = first_from(part.first, begin, end);
            end = first_from(part.last, begin, end);
            if (begin == end) return;
        } else if (terms[begin].left < A.pattern.offsets[part.first] ||
                   terms[begin].left >= A.pattern.offsets[part.last]) {
            return;
        }
        const T sum = Crew::sum(end - begin, [&](Offset t) {
            const HeavyRows::Term term = terms[begin + t];
            const T* a = A.values + Offset{term.left} * A.area() + i * A.width;
            const T* b = B.block(B.pattern.offsets[A.pattern.indices[term.left]] + term.right, A.width * B.width) + j;
            T product{};
            for (int m = 0; m < A.width; ++m) product += a[m] * b[m * B.width];
            return product;
        });
        T& value = C.values[Offset{targets[run]} * C.area() + place];
        Crew::once([&] { value = part.adds ? value + sum : sum; });
    }
};

}  // namespace

void find_heavy_rows(ProductPlan& plan, const ProductFactors& factors) {
    plan.heavy.rows = select(plan.stream, factors.rows, IsHeavy{factors.A, factors.B});
    // With more terms they are no exception, fill the GPU as they are, and would take too much memory.
    const Offset most = lesser<Offset>(4 * (factors.entries_of_a + factors.entries_of_b) + (1 << 20), max_local_size);
    if (plan.heavy.rows.size > 0 && (factors.entries_of_a > max_local_size || terms_of(plan, factors).size() > most))
        plan.heavy.rows = {};
}

void sort_heavy_terms(ProductPlan& plan, const ProductFactors& factors, PatternRows C) {
    HeavyRows& heavy = plan.heavy;
    if (plan.entries > max_local_size) heavy.rows = {};
    if (heavy.rows.size == 0) return;
    const Stream& stream = plan.stream;
    const ProductTerms listed = terms_of(plan, factors);
    const Offset count = listed.size();
    if (count == 0) return;
    Buffer<Index> targets(stream, count);
    Buffer<Origin> numbers(stream, count);
    Buffer<HeavyRows::Term> terms(stream, count);
    listed.each(FindTarget{C, targets.data(), numbers.data(), terms.data()});
    sort_pairs(targets, numbers, static_cast<Index>(plan.entries));
    heavy.terms = {stream, count};
    for_each(stream, count, PickTerm{terms.data(), numbers.data(), heavy.terms.data()});
    const Subset runs = select(stream, count, StartsRun<Index>{targets.data()});
    heavy.starts = compact<Index>(stream, count, runs, TheIndex{});
    heavy.targets = compact<Index>(stream, count, runs, ElementOf<Index>{targets.data()});
}

template <class T>
void sum_heavy_rows(const ProductPlan& plan, const BlockRows<T>& A, const RightFactor<T>& B, const BlockRows<T>& C,
                    ProductPart part) {
    const HeavyRows& heavy = plan.heavy;
    for_each_with_crew(plan.stream, heavy.targets.size() * C.area(),
                       SumTerms<T>{heavy.terms.data(), heavy.starts.data(), heavy.targets.data(), heavy.targets.size(),
                                   heavy.terms.size(), A, C, B, part});
}

#define INSTANTIATE(T) template decltype(sum_heavy_rows<T>) sum_heavy_rows<T>;
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve::gpu
