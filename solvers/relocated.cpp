#include <cstring>
#include <list>

#include <halosolve/solvers/relocated.hpp>
#include <halosolve/solvers/report_json.hpp>

namespace halosolve {
namespace {

// A leader hands each stretch of its history to its group, whose observers may stop the solve.
class Relay {
public:
    explicit Relay(const Communicator& group) : group_(group) {}

    // The observers run side by side, so they may communicate with each other.
    bool tell(Offset first, std::span<const double> residuals, const Observer& observer) {
        std::string message(reinterpret_cast<const char*>(&first), sizeof(first));
        message.append(reinterpret_cast<const char*>(residuals.data()), residuals.size_bytes());
        group_.broadcast(message, 0);
        const bool wanted = vote(first, residuals, observer);
        if (thrown_) std::rethrow_exception(thrown_);
        return wanted;
    }

    void hang_up() const {
        std::string nothing;
        group_.broadcast(nothing, 0);
    }

    // Until the leader hangs up. Only then does it throw what the observer has thrown.
    void listen(const Observer& observer) {
        for (std::string message; group_.broadcast(message, 0), !message.empty();) {
            Offset first = 0;
            std::vector<double> residuals((message.size() - sizeof(first)) / sizeof(double));
            std::memcpy(&first, message.data(), sizeof(first));
            message.copy(reinterpret_cast<char*>(residuals.data()), std::string::npos, sizeof(first));
            vote(first, residuals, observer);
        }
        if (thrown_) std::rethrow_exception(thrown_);
    }

private:
    bool vote(Offset first, std::span<const double> residuals, const Observer& observer) {
        bool wanted = false;
        try {
            wanted = observer(first, residuals);
        } catch (const std::exception&) {
            thrown_ = std::current_exception();
        }
        return group_.max(wanted ? 0 : 1) == 0;
    }

    std::exception_ptr thrown_;
    const Communicator& group_;
};

template <class T>
class Relocated final : public Driver<T> {
public:
    Relocated(const Context& context, const Options& options, const CheckedExtras<T>& extras, const Move<T>& move)
        : context_(context),
          options_(options),
          note_(move.note),
          group_(move.to_leaders ? &context.merging()->group : nullptr) {
        std::list<Vector<T>> null_vectors;
        CheckedExtras<T> there{nullptr, {}, {}, {{}, extras.near_null_space.block_size}};
        run_phase(context_, "moving the matrix", if_wanted(options_, setup_timeline_), [&] {
            place_ = move.relocate();
            const auto bring = [&](const std::vector<const Vector<T>*>& from, std::vector<const Vector<T>*>& to) {
                for (const Vector<T>* v : from) {
                    if (auto moved = place_->copy_of(*v, false))
                        to.push_back(&null_vectors.emplace_back(std::move(*moved)));
                }
            };
            bring(extras.null_space, there.null_space);
            bring(extras.left_null_space, there.left_null_space);
            for (const Vector<T>& v : extras.near_null_space.vectors) {
                if (auto moved = place_->copy_of(v, true)) there.near_null_space.vectors.push_back(std::move(*moved));
            }
        });
        ask([&] { inner_ = move.drive(*place_->matrix(), std::move(there)); });
    }

    void refresh(std::optional<Reuse> reuse) override {
        setup_timeline_.clear();
        run_phase(context_, "moving the matrix", if_wanted(options_, setup_timeline_), [&] { place_->take_values(); });
        ask([&] { inner_->refresh(reuse); });
    }

    void set_stopping(const Options& options) override {
        if (inner_) inner_->set_stopping(options);
    }

    Report solve(const Vector<T>& b, Vector<T>& x, bool keep_last, const Observer& observer) override {
        std::vector<TimelinePhase> timeline = setup_timeline_;
        run_phase(context_, "moving b and x", if_wanted(options_, timeline), [&] { place_->take(b, x); });
        const Observer with_group = [&](Offset first, std::span<const double> residuals) {
            return group_ ? Relay(*group_).tell(first, residuals, observer) : observer(first, residuals);
        };
        Report report;
        ask([&] { report = inner_->solve(place_->b(), place_->x(), keep_last, with_group); }, &report, observer);
        report.timeline.insert(report.timeline.begin(), timeline.begin(), timeline.end());
        run_phase(context_, "moving x back", if_wanted(options_, report.timeline), [&] { place_->give_back(x); });
        note_(report);
        return report;
    }

    const Plan& plan() const override { return plan_; }

private:
    // Runs `work` on the ranks that have a part. Any error, the plan and any report are then the same on all.
    void ask(const std::function<void()>& work, Report* report = nullptr, const Observer& observer = {}) {
        if (!group_) {
            work();
            plan_ = inner_->plan();
            return;
        }
        Relay relay(*group_);
        std::string outcome;
        context_.communicator().agree([&] {
            if (!place_->matrix()) return group_->patiently([&] { relay.listen(observer); });
            try {
                work();
                outcome = pack(inner_->plan(), report);
            } catch (...) {
                relay.hang_up();
                throw;
            }
            relay.hang_up();
        });
        group_->broadcast(outcome, 0);
        unpack(outcome, plan_, place_->matrix() ? nullptr : report);
    }

    Context context_;
    Options options_;
    std::function<void(Report&)> note_;
    const Communicator* group_;
    std::unique_ptr<Relocation<T>> place_;
    std::unique_ptr<Driver<T>> inner_;  // null on a rank that has no part
    Plan plan_;
    std::vector<TimelinePhase> setup_timeline_;
};

}  // namespace

template <class T>
std::unique_ptr<Driver<T>> make_relocated(const Context& context, const Options& options,
                                          const CheckedExtras<T>& extras, const Move<T>& move) {
    return std::make_unique<Relocated<T>>(context, options, extras, move);
}

#define INSTANTIATE(T)                                                                                          \
    template std::unique_ptr<Driver<T>> make_relocated(const Context&, const Options&, const CheckedExtras<T>&, \
                                                       const Move<T>&);
HALOSOLVE_FOR_SCALARS(INSTANTIATE)

}  // namespace halosolve
