#include <halosolve/kernels/profile.hpp>

namespace halosolve {

Profile launch_profile(const Stream& /*stream*/, Family family, ScalarKind /*scalar*/, Offset /*size*/) {
    return {.waves = family == Family::update ? 0 : 1};
}

}  // namespace halosolve
