#include <algorithm>
#include <cmath>
#include <fstream>

#include <fmt/core.h>
#include <fnmatch.h>

#include <halosolve/distribution/timing.hpp>
#include <halosolve/storage/fail.hpp>

#include "operations.hpp"

namespace halosolve::bench {
namespace {

constexpr Offset small_size = 1000, large_size = 100'000'000;
constexpr const char* line_format = "{:<20}{:<11}{:>10}{:>12}{:>8}{:>7}{:>12}{:>7}{:>9}  {}\n";

std::string cell(double value, int decimals) {
    return std::isfinite(value) ? fmt::format("{:.{}f}", value, decimals) : "-";
}

// A target: figure(m) is at least `least` for each row. It is NaN where the target does not apply.
struct Target {
    const char* title;
    double least;
    double (*figure)(const Measurement& m);
};

bool streams(const Measurement& m) {
    return m.size >= large_size && (m.kind == Kind::streaming || m.kind == Kind::fused);
}

const Target targets[] = {
    {"streaming at 1e8, share of the copy bandwidth", 0.9,
     [](const Measurement& m) { return streams(m) ? m.share_of_copy : NAN; }},
    {"streaming at 1e8, speed over the cuBLAS twin's", 1 / 1.03,
     [](const Measurement& m) { return streams(m) && m.promised_gain == 1 ? m.gain() : NAN; }},
    {"fused at 1e8, gain over the gain promised", 0.9,
     [](const Measurement& m) { return streams(m) && m.kind == Kind::fused ? m.gain() / m.promised_gain : NAN; }},
    {"dot at 1e3 to the host, speed over cuBLAS's", 2,
     [](const Measurement& m) { return m.name == "dot" && m.size == small_size ? m.gain() : NAN; }},
    {"dense, speed over cuBLAS's", 1 / 1.03,
     [](const Measurement& m) { return m.kind == Kind::dense ? m.gain() : NAN; }}};

}  // namespace

Table::Table(const Context& context, std::vector<std::string> patterns, double copy_gb_per_second)
    : context_(context), patterns_(std::move(patterns)), copy_gb_per_second_(copy_gb_per_second) {
    fmt::print(line_format, "operation", "type", "size", "us", "GB/s", "copy%", "cuBLAS us", "gain", "promised", "");
}

void Table::start(std::string type, Offset size) {
    type_ = std::move(type);
    size_ = size;
}

bool Table::wants(const std::string& name) const {
    return std::ranges::any_of(
        patterns_, [&](const std::string& pattern) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; });
}

void Table::add(const Row& row, const Work& prepare) {
    if (!wants(row.name)) return;
    const auto time = [&](const Work& work) {
        constexpr double round_seconds = 0.002;
        if (prepare) prepare();
        return microseconds(context_, work, round_seconds);
    };
    const bool compared = row.cublas && stream().on_gpu();
    const double ours = time(row.ours), rate = row.bytes > 0 ? row.bytes / ours / 1e3 : NAN;
    const double promised = row.cublas_bytes > 0 ? row.cublas_bytes / row.bytes : 1;
    const Measurement m{row.name,
                        type_,
                        size_,
                        row.kind,
                        ours,
                        rate,
                        rate / copy_gb_per_second_,
                        compared ? time(row.cublas) : NAN,
                        compared ? promised : NAN,
                        row.note};
    fmt::print(line_format, m.name, m.type, m.size, cell(ours, 2), cell(rate, 1), cell(100 * m.share_of_copy, 0),
               cell(m.cublas_microseconds, 2), cell(m.gain(), 2), cell(m.promised_gain, 2), m.note);
    measurements_.push_back(m);
}

void Table::print_summary() const {
    for (const Target& target : targets) {
        int count = 0, met = 0;
        double worst = INFINITY;
        std::string misses;
        for (const Measurement& m : measurements_) {
            const double figure = target.figure(m);
            if (std::isnan(figure)) continue;
            ++count;
            worst = std::min(worst, figure);
            if (figure >= target.least) {
                ++met;
            } else {
                misses += fmt::format("{} {} {} {:.0e} {:.2f}", misses.empty() ? "  missed by" : ";", m.name, m.type,
                                      static_cast<double>(m.size), figure);
            }
        }
        if (count == 0) continue;
        fmt::print("\n{}: {} of {} reach {:.2f}, the worst is {:.2f}\n", target.title, met, count, target.least, worst);
        if (!misses.empty()) fmt::print("{}\n", misses);
    }
}

void Table::write_tsv(const std::string& path) const {
    std::ofstream file(path);
    file << "operation\ttype\tsize\tus\tgb_per_s\tshare_of_copy\tcublas_us\tgain\tpromised_gain\tnote\n";
    for (const Measurement& m : measurements_) {
        file << m.name << '\t' << m.type << '\t' << m.size << '\t';
        for (const double value :
             {m.microseconds, m.gb_per_second, m.share_of_copy, m.cublas_microseconds, m.gain(), m.promised_gain}) {
            file << cell(value, 3) << '\t';
        }
        file << m.note << '\n';
    }
    if (!file.flush()) system_failure("could not write {}", path);
}

}  // namespace halosolve::bench
