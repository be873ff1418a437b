#include <halosolve/storage/fail.hpp>
#include <halosolve/storage/view.hpp>

namespace halosolve {
namespace {

void require_same_stream(const Stream& a, const Stream& b) {
    if (a == b) return;
    if (a.on_gpu() != b.on_gpu()) {
        bad_input("the operands are on different devices: the {} and the {}", a.device().name, b.device().name);
    }
    bad_input("the operands belong to different streams or contexts");
}

}  // namespace

Extent::Extent(Stream stream, Offset size, Offset stride, const Team* team)
    : stream_(std::move(stream)), size_(size), stride_(stride), team_(team) {
    if (size < 0) bad_input("an array cannot have {} elements", size);
    if (stride == 0) bad_input("an array cannot have stride 0");
}

void Extent::require_like(const Extent& other) const {
    require_same_stream(stream_, other.stream_);
    // Distributions come before sizes: every rank sees that they differ, where only some may see different sizes.
    if ((team_ == nullptr) != (other.team_ == nullptr)) {
        bad_input("one operand is a distributed vector and another a local array");
    }
    if (team_ != other.team_ && !team_->matches(*other.team_)) {
        throw Error(Cause::input, "the operands differ in size or in their distribution over the ranks", true);
    }
    if (size_ != other.size_) bad_input("the operands differ in size: {} and {} elements", size_, other.size_);
}

void Extent::require_contiguous(const Stream& stream, Offset size, const char* name) const {
    require_same_stream(stream, stream_);
    if (size_ != size) bad_input("{} has {} elements where {} are needed", name, size_, size);
    if (stride_ != 1 && size_ > 1) bad_input("{} needs stride 1, not {}", name, stride_);
}

void Extent::require_slice(Offset first, Offset count, Offset step) const {
    const Offset last = first + (count - 1) * step;
    const bool inside = first >= 0 && (count == 0 ? first <= size_ : first < size_ && last >= 0 && last < size_);
    if (count < 0 || !inside) {
        bad_input("{} elements from index {} in steps of {} do not lie in an array of {}", count, first, step, size_);
    }
}

}  // namespace halosolve
