#include "arrays.hpp"

namespace halosolve::c {
namespace {

struct TypeInfo {
    const char* name;
    std::uintptr_t bytes;  // and the alignment, which for a complex number is stricter than C's
};

TypeInfo info_of(int type) {
    constexpr TypeInfo types[] = {{"strided, or of a type that cannot be used", 1},
                                  {"int32", 4},
                                  {"int64", 8},
                                  {"float32", 4},
                                  {"float64", 8},
                                  {"complex float32", 8},
                                  {"complex float64", 16}};
    return types[type > 0 && type < std::ssize(types) ? type : HALOSOLVE_OTHER];
}

std::uintptr_t address(const halosolve_array& array) { return reinterpret_cast<std::uintptr_t>(array.data); }

}  // namespace

const char* type_name(int type) { return info_of(type).name; }

void require_type(const halosolve_array& array, int type, const char* name) {
    if (array.size < 0) bad_input("{} cannot have {} elements", name, array.size);
    if (array.size == 0) return;
    if (array.type != type) bad_input("{} must be {}, but is {}", name, type_name(type), type_name(array.type));
    if (!array.data) bad_input("{} has {} elements, but a null pointer", name, array.size);
    const std::uintptr_t bytes = info_of(type).bytes;
    if (address(array) % bytes != 0) bad_input("{} must start at a multiple of {} bytes", name, bytes);
}

void require_size(const halosolve_array& array, Offset size, const char* name) {
    if (array.size != size) bad_input("{} has {} elements where {} are needed", name, array.size, size);
}

void require_apart(const halosolve_array& a, const halosolve_array& b, const char* names) {
    const auto end = [](const halosolve_array& array) {
        return address(array) + array.size * info_of(array.type).bytes;
    };
    if (std::max(address(a), address(b)) < std::min(end(a), end(b))) bad_input("{} overlap in memory", names);
}

Indices as_indices(const halosolve_array& array, const char* name) {
    const bool narrow = array.type == HALOSOLVE_INT32;
    if (array.size > 0 && !narrow && array.type != HALOSOLVE_INT64)
        bad_input("{} must be int32 or int64, but is {}", name, type_name(array.type));
    require_type(array, array.type, name);
    if (narrow) return {static_cast<const std::int32_t*>(array.data), array.size};
    return {static_cast<const std::int64_t*>(array.data), array.size};
}

}  // namespace halosolve::c
