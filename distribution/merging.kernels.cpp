// The rows of ranks that share a device, one after another on their leader. One array of the leader's carries the
// pattern, then each set of values, and between those it is b and x.
#include <halosolve/distribution/relocation.hpp>
#include <halosolve/halo/funnel.hpp>
#include <halosolve/halo/transport.hpp>
#include <halosolve/kernels/for_each.hpp>
#include <halosolve/storage/scalar.hpp>

namespace halosolve {
namespace {

struct ShiftOffset {
    const Offset* offsets;
    Offset by;
    Offset* ends;
    HALOSOLVE_HD void operator()(Offset row) const { ends[row] = offsets[row + 1] + by; }
};

// A rank's items among those of its group.
struct Run {
    Offset first, count, all;

    Run(const Communicator& group, Offset mine) : first(group.sum_below(mine)), count(mine), all(group.sum(mine)) {}
    Funnel::Share of(Offset item_bytes, Offset start = 0) const {
        return {start + first * item_bytes, count * item_bytes};
    }
};

template <class T>
class OnLeaders final : public Relocation<T> {
public:
    explicit OnLeaders(const Matrix<T>& A)
        : A_(A),
          stream_(A.context().stream()),
          merging_(*A.context().merging()),
          rows_(merging_.group, A.rows().local_size()),
          columns_(merging_.group, A.columns().local_size()),
          entries_(merging_.group, A.owned_nonzeros()),
          x_start_(round_up(rows_.all * size, 256)) {
        const Offset bytes = greater(entries_.all * widest, round_up(rows_.all * widest, 256) + columns_.all * widest);
        const TransportKind forced = everyone().transport().settings().transport;
        everyone().agree([&] {
            funnel_.emplace(merging_.group, stream_, bytes + 256, greater(entries_.count, rows_.count) * widest,
                            forced == TransportKind::automatic || forced == TransportKind::ipc);
            if (forced == TransportKind::automatic && funnel_->mapped()) open_detour();
        });
        const std::optional<Partition> rows = merge(A.rows(), rows_);
        assemble(rows, A.rows() == A.columns() ? rows : merge(A.columns(), columns_));
    }

    const Matrix<T>* matrix() const override { return matrix_ ? &*matrix_ : nullptr; }
    Vector<T>& b() override { return *b_; }
    Vector<T>& x() override { return *x_; }

    void take_values() override {
        send_values();
        on_leaders([&] { matrix_->update_values(values()); });
    }

    void take(const Vector<T>& b, const Vector<T>& x) override {
        Funnel& way = detour_ ? *detour_ : *funnel_;
        if (copies_alone()) way.settle();
        way.send(rows_.of(size), b.data());
        way.send(columns_.of(size, x_start_), x.data());
        if (!copies_alone()) way.settle();
        if (!detour_ || !merging_.leaders) return;
        stream_.copy(b_->data(), way.whole(), rows_.all * size);
        stream_.copy(x_->data(), way.whole() + x_start_, columns_.all * size);
    }

    void give_back(Vector<T>& x) override {
        Funnel& way = detour_ ? *detour_ : *funnel_;
        if (detour_ && merging_.leaders) stream_.copy(way.whole() + x_start_, x_->data(), columns_.all * size);
        if (!copies_alone()) way.settle();
        way.receive(columns_.of(size, x_start_), x.data());
        if (copies_alone()) way.settle();
        way.settle();
    }

    std::optional<Vector<T>> copy_of(const Vector<T>& v, bool of_columns) override {
        const Run& run = of_columns ? columns_ : rows_;
        funnel_->send(run.of(size), v.data());
        std::optional<Vector<T>> whole;
        copy_out([&] {
            stream_.copy(whole.emplace((of_columns ? x_ : b_)->partition()).data(), funnel_->whole(), run.all * size);
        });
        return whole;
    }

private:
    static constexpr Offset size = sizeof(T), widest = greater<Offset>(size, sizeof(GlobalIndex));

    const Communicator& everyone() const { return A_.context().communicator(); }
    Values<T> values() const { return {reinterpret_cast<const T*>(funnel_->whole()), entries_.all}; }

    // Where ranks take turns on the GPU each change costs 150 µs, so the leader copies right beside its solve.
    bool copies_alone() const { return merging_.leaders && funnel_->mapped() && !detour_; }

    // A copy to or from the host needs no turn, so short vectors go faster that way.
    void open_detour() {
        const Communicator& group = merging_.group;
        const Offset bytes = x_start_ + columns_.all * size, most_for_a_rank = 2 << 20;
        const bool takes_turns = group.max(stream_.device().under_mps ? 0 : 1) > 0;
        if (!takes_turns || group.size() == 1 || bytes > group.size() * most_for_a_rank) return;
        if (!detour_.emplace(group, stream_, bytes + 1, 0, true, Memory::staging).mapped()) detour_.reset();
    }

    // The leaders agree among themselves on any error that `work` throws, and here the others learn of it.
    template <class Work>
    void on_leaders(Work work) {
        everyone().agree([&] {
            if (merging_.leaders) work();
        });
    }

    // Waits for what was sent, and frees the array again once the leader has taken it.
    template <class Take>
    void copy_out(Take take) {
        funnel_->settle();
        on_leaders([&] {
            take();
            stream_.synchronize();
        });
    }

    // The leader's array of 64-bit integers, after `lead` zeros.
    Buffer<GlobalIndex> collect(const Run& run, const GlobalIndex* mine, Offset lead = 0) {
        funnel_->send(run.of(sizeof(GlobalIndex)), mine);
        Buffer<GlobalIndex> all;
        copy_out([&] {
            all = Buffer<GlobalIndex>(stream_, lead + run.all);
            stream_.zero(all.data(), lead * Offset{sizeof(GlobalIndex)});
            stream_.copy(all.data() + lead, funnel_->whole(), run.all * Offset{sizeof(GlobalIndex)});
        });
        return all;
    }

    std::optional<Partition> merge(const Partition& partition, const Run& run) {
        std::optional<Partition> merged;
        if (partition.in_order() && merging_.consecutive) {
            on_leaders([&] { merged = Partition::from_local_size(*merging_.leaders, run.all); });
        } else {
            const Buffer<GlobalIndex> all = collect(run, everyone().agree([&] { return partition.indices(); }).data());
            on_leaders([&] { merged = Partition::from_indices(*merging_.leaders, all); });
        }
        return merged;
    }

    void send_values() {
        const Funnel::Share share = entries_.of(size);
        auto* mine = static_cast<T*>(funnel_->inlet(share));
        A_.copy_values(nullptr, mine);
        funnel_->send(share, mine);
        funnel_->settle();
    }

    void assemble(const std::optional<Partition>& rows, const std::optional<Partition>& columns) {
        auto* ends = static_cast<Offset*>(funnel_->inlet(rows_.of(sizeof(Offset))));
        for_each(stream_, rows_.count, ShiftOffset{A_.row_offsets().data(), entries_.first, ends});
        const Buffer<Offset> offsets = collect(rows_, ends, 1);
        auto* mine = static_cast<GlobalIndex*>(funnel_->inlet(entries_.of(sizeof(GlobalIndex))));
        everyone().agree([&] { A_.copy_columns(Columns::indices, mine); });
        const Buffer<GlobalIndex> indices = collect(entries_, mine);
        send_values();
        on_leaders([&] {
            matrix_.emplace(*rows, *columns, CsrRows<T>{offsets, indices, values()});
            b_ = Vector<T>::wrap(*rows, reinterpret_cast<T*>(funnel_->whole()));
            x_ = Vector<T>::wrap(*columns, reinterpret_cast<T*>(funnel_->whole() + x_start_));
        });
    }

    const Matrix<T>& A_;
    Stream stream_;
    const Merging& merging_;
    Run rows_, columns_, entries_;
    Offset x_start_;
    std::optional<Funnel> funnel_, detour_;  // on the device; and for b and x, in pinned host memory
    std::optional<Matrix<T>> matrix_;
    std::optional<Vector<T>> b_, x_;
};

}  // namespace

template <class T>
std::unique_ptr<Relocation<T>> relocate_to_leaders(const Matrix<T>& A) {
    return std::make_unique<OnLeaders<T>>(A);
}

#define INSTANTIATE(T) template std::unique_ptr<Relocation<T>> relocate_to_leaders(const Matrix<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
