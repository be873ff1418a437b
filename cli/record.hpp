// What a command reports: a JSON object for scripts, and aligned lines for people.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <halosolve/distribution/context.hpp>
#include <halosolve/solvers/report.hpp>

namespace halosolve::cli {

class Record {
public:
    using Value = std::variant<std::nullptr_t, bool, Offset, double, std::string, std::vector<std::string>,
                               std::vector<double>, std::vector<Offset>, std::vector<Record>>;
    using Field = std::pair<std::string, Value>;

    // Fields keep their order.
    void add(std::initializer_list<Field> fields) { fields_.insert(fields_.end(), fields); }
    // `device`, `device_name` and `ranks`.
    void add_device(const Context& context);

    // One line. A number that is not finite becomes null, and a byte that is not UTF-8 the replacement character.
    std::string json() const;
    const std::vector<Field>& fields() const { return fields_; }

private:
    std::vector<Field> fields_;
};

// With the replacement character for each control character, and for bytes that are not UTF-8. Names come from files,
// and must not steer a terminal.
std::string printable(const std::string& text);
// One line of a command's text: a label, then the value in a column, made printable.
inline constexpr int label_width = 12;
std::string line(const std::string& label, const std::string& value);
// Such as "1 rank" or "4 ranks".
std::string counted(Offset count, const std::string& noun);
// Such as "NVIDIA H100, 4 ranks".
std::string describe_device(const Context& context);
// Such as "cg, preconditioner jacobi, mixed precision".
std::string describe_plan(const Plan& plan);
// Such as "12.5 MB".
std::string describe_bytes(Offset bytes);
// Such as "1.25 s" or "340 ms".
std::string describe_seconds(double seconds);

}  // namespace halosolve::cli
