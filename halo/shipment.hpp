// Carries what kernels have written along a route, by the communicator's transport.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include <halosolve/halo/carrier.hpp>
#include <halosolve/halo/route.hpp>
#include <halosolve/storage/buffer.hpp>

namespace halosolve {

// A Shipment with its type erased. An item is a whole number of 4-byte words.
class Cargo {
public:
    Cargo(const Stream& stream, const Route& route, Offset item_bytes);
    Cargo(Cargo&&) = default;

    void start();
    void finish();

protected:
    Communicator communicator_;  // keeps the transport
    Buffer<char> outgoing_, arrived_;

private:
    std::vector<std::unique_ptr<Carrier>> carriers_;
    Traffic counts_;
    bool under_way_ = false;
    std::optional<Event> written_;  // only for a delay
    std::optional<std::chrono::steady_clock::time_point> left_;
};

// Making one does not communicate. Every rank calls start() and then finish().
template <class T>
class Shipment : Cargo {
public:
    Shipment(const Stream& stream, const Route& route)
        : Cargo(stream, route, sizeof(T)),
          items_(stream, reinterpret_cast<const T*>(arrived_.data()), route.received()) {}

    View<T> outgoing() {
        return {outgoing_.stream(), reinterpret_cast<T*>(outgoing_.data()), outgoing_.size() / Offset{sizeof(T)}};
    }
    // Follows the kernels that fill outgoing(). Kernels queued next run while it travels.
    using Cargo::start;
    // Returns what arrives, which kernels queued from now on can read until the next start().
    const ConstView<T>& finish() {
        Cargo::finish();
        return items_;
    }

private:
    ConstView<T> items_;
};

}  // namespace halosolve
