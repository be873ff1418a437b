#include <halosolve/kernels/coefficient.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve {

CoefficientSource::CoefficientSource(const Footprint& scalar) : data_(scalar.data) {
    const Extent& extent = *scalar.extent;
    extent.require_contiguous(extent.stream(), 1, "a coefficient on the device");
    stream_ = &extent.stream().workspace();
}

void CoefficientSource::check(const Stream& stream, std::initializer_list<Footprint> operands) const {
    if (!on_device()) return;
    if (stream_ != &stream.workspace()) bad_input("a coefficient is on another device or stream than the operands");
    const Extent one(Stream(), 1, 1, nullptr);
    for (const Footprint& operand : operands) {
        if (operand.written && overlap({&one, data_, 1, false}, operand)) bad_input("a coefficient lies in an output");
    }
}

}  // namespace halosolve
