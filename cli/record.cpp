#include "record.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace halosolve::cli {

void Record::add_device(const Context& context) {
    add({{"device", context.stream().on_gpu() ? "gpu" : "cpu"},
         {"device_name", context.stream().device().name},
         {"ranks", context.ranks()}});
}

std::string Record::json() const {
    using Json = nlohmann::ordered_json;
    Json object = Json::object();
    for (const Field& field : fields_) {
        object[field.first] = std::visit([](const auto& value) { return Json(value); }, field.second);
    }
    return object.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

std::string line(const std::string& label, const std::string& value) {
    return fmt::format("  {:<10}{}\n", label, value);
}

std::string counted(Offset count, const std::string& noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_device(const Context& context) {
    const Device& device = context.stream().device();
    const std::string threads = context.stream().on_gpu() ? "" : " of " + counted(device.units, "thread");
    return fmt::format("{}, {}{}", device.name, counted(context.ranks(), "rank"), threads);
}

std::string describe_plan(const Plan& plan) {
    return plan.method + ", preconditioner " + plan.precond + (plan.precision == "mixed" ? ", mixed precision" : "");
}

std::string describe_seconds(double seconds) {
    return seconds < 0.9995 ? fmt::format("{:.3g} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

}  // namespace halosolve::cli
