// Where a reduction's result goes. Its last argument chooses:
//
//   dot(x, y)             waits, and returns it
//   dot(x, y, later)      returns a Pending at once
//   dot(x, y, into(rho))  leaves it on the device, for a later kernel's Coefficient. On one rank it does not wait.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <halosolve/storage/view.hpp>

namespace halosolve {

// Runs work(), whose updates only queue kernels on `stream`, and returns the event of their end.
template <class Work>
Event queued(const Stream& stream, Work&& work) {
    work();
    return Event(stream);
}

// Host memory that kernels write a result to. It is lent from a pool, since allocating it would stall the GPU.
class Mailbox {
public:
    Mailbox(const Stream& stream, std::size_t bytes);

    template <class T>
    T* as() const {
        return static_cast<T*>(block_.get());
    }

private:
    Stream stream_;  // keeps the pool alive
    std::shared_ptr<void> block_;
};

// A result on its way to the host. It must not outlive the distributed vectors that it comes from.
template <class R>
class Pending {
public:
    // The work that `stream` holds now fills a mailbox, which `conclude` owns and makes the result from.
    Pending(const Stream& stream, std::function<R()> conclude) : event_(stream), conclude_(std::move(conclude)) {}

    // The end of this rank's part.
    const Event& event() const { return event_; }

    // Waits for event(). For distributed vectors, the first call then sums over the ranks, and is collective.
    const R& get() {
        if (!result_) {
            event_.wait();
            result_ = conclude_();
        }
        return *result_;
    }

private:
    Event event_;
    std::function<R()> conclude_;
    std::optional<R> result_;
};

struct Now {};
struct Later {};
inline constexpr Later later;

template <class R>
struct Into {
    View<R> place;
};
template <class R>
Into<R> into(View<R> place) {
    return {std::move(place)};
}

// What a reduction with the result R returns. One that has many results leaves an Item for each on the device.
template <class To, class R, class Item>
struct AnswerFor;
template <class R, class Item>
struct AnswerFor<Now, R, Item> : std::type_identity<R> {};
template <class R, class Item>
struct AnswerFor<Later, R, Item> : std::type_identity<Pending<R>> {};
template <class R, class Item>
struct AnswerFor<Into<Item>, R, Item> : std::type_identity<void> {};

template <class To, class R, class Item = R>
using Answer = typename AnswerFor<To, R, Item>::type;

}  // namespace halosolve

// Instantiates the three forms of `R name(parameters..., To)`.
#define HALOSOLVE_INSTANTIATE_REDUCTION(R, name, ...) \
    template R name(__VA_ARGS__, Now);                \
    template Pending<R> name(__VA_ARGS__, Later);     \
    template void name(__VA_ARGS__, Into<R>);
