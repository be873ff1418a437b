#include "record.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace halosolve::cli {
namespace {

using Json = nlohmann::ordered_json;

Json as_json(const Record& record) {
    Json object = Json::object();
    for (const auto& [key, value] : record.fields()) {
        object[key] = std::visit(
            []<class Value>(const Value& held) {
                if constexpr (std::is_same_v<Value, std::vector<Record>>) {
                    Json list = Json::array();
                    for (const Record& item : held) list.push_back(as_json(item));
                    return list;
                } else {
                    return Json(held);
                }
            },
            value);
    }
    return object;
}

std::string dump(const Json& json) { return json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace); }

}  // namespace

void Record::add_device(const Context& context) {
    add({{"device", context.device_kind()},
         {"device_name", context.stream().device().name},
         {"ranks", context.ranks()}});
}

std::string Record::json() const { return dump(as_json(*this)); }

std::string printable(const std::string& text) {
    std::string shown;
    for (const char c : Json::parse(dump(text)).get<std::string>()) {
        shown += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? std::string("\uFFFD") : std::string(1, c);
    }
    return shown;
}

std::string line(const std::string& label, const std::string& value) {
    return fmt::format("{:<{}}{}\n", "  " + label, label_width, printable(value));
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

std::string describe_bytes(Offset bytes) {
    const auto size = static_cast<double>(bytes);
    if (size < 999500) return fmt::format("{:.3g} kB", size / 1e3);
    return size < 999.5e6 ? fmt::format("{:.3g} MB", size / 1e6) : fmt::format("{:.2f} GB", size / 1e9);
}

std::string describe_seconds(double seconds) {
    return seconds < 0.9995 ? fmt::format("{:.3g} ms", 1e3 * seconds) : fmt::format("{:.2f} s", seconds);
}

}  // namespace halosolve::cli
