#include "report_page.hpp"

#include <sstream>

#include <fmt/format.h>

#include <halosolve/io/write.hpp>

#include "markup.hpp"
#include "plots.hpp"

namespace halosolve::cli {
namespace {

constexpr const char* style = R"(
:root { color-scheme: light dark; --ink: #1d2530; --soft: #5b6675; --rule: #dde2e8; --paper: #fff; --panel: #f4f6f8;
  --data: #1f5fae; --mark: #c2510a; --good: #1a7340; --bad: #b3261e }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --soft: #a0aab8; --rule: #333c48; --paper: #15191f;
  --panel: #1e242c; --data: #74b0f4; --mark: #f5a35c; --good: #62ce8e; --bad: #f58a82 } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1040px;
  margin: 0 auto; padding: 24px 20px; overflow-wrap: anywhere }
h1 { font-size: 24px; margin: 0 } h2 { font-size: 17px; margin: 28px 0 8px }
#verdict { font-size: 18px; font-weight: 600; margin: 4px 0 14px } .good { color: var(--good) } .bad { color: var(--bad) }
.note, footer { color: var(--soft); font-size: 13px; margin: 6px 0 } footer { margin-top: 28px }
.pair { display: flex; flex-wrap: wrap; gap: 0 32px } #convergence { flex: 7 1 420px } #sparsity { flex: 5 1 300px }
table { border-collapse: collapse; width: 100% } th { color: var(--soft); font-weight: 400; white-space: nowrap }
th, td { text-align: left; vertical-align: top; padding: 3px 16px 3px 0; border-bottom: 1px solid var(--rule) }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums } .part { padding-left: 20px }
#facts th { width: 90px }
.share { width: 45% } .bar { height: 12px; min-width: 1px; margin-top: 5px; background: var(--data) }
pre { background: var(--panel); padding: 12px; margin: 0; white-space: pre-wrap; user-select: all }
svg { display: block; width: 100% } text { fill: var(--soft); font-size: 12px } .grid { stroke: var(--rule) }
.curve { fill: none; stroke: var(--data); stroke-width: 1.8; stroke-linejoin: round } circle { fill: var(--mark) }
.mark { stroke: var(--mark); stroke-dasharray: 5 4 } .rank { stroke: var(--mark) }
rect { fill: var(--panel); stroke: var(--rule) } .cells { fill: var(--data); shape-rendering: crispEdges }
)";

std::string section(const char* id, const char* heading, const std::string& content, const std::string& note) {
    return fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}\n{}</section>\n", id, heading, content,
                       note.empty() ? "" : "<p class=\"note\">" + html_text(note) + "</p>");
}

std::string number_cell(const std::string& text) { return "<td class=\"number\">" + text + "</td>"; }

std::string bar_cell(double part, double whole) {
    return fmt::format(R"(<td class="share"><div class="bar" style="width: {:.1f}%"></div></td>)",
                       whole > 0 ? 100 * lesser(part / whole, 1.0) : 0);
}

// The same facts as on the terminal, so the two cannot differ.
std::string facts(const std::string& text, const std::string& matrix) {
    std::string rows;
    const auto add = [&](const std::string& label, const std::string& value) {
        rows += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", html_text(label), html_text(value));
    };
    std::istringstream lines(text.substr(printable(matrix).size() + std::string_view(": ").size()));
    std::string fact;
    std::getline(lines, fact);
    add("matrix", fact);
    for (bool levels = false; std::getline(lines, fact);) {
        const std::string label = fact.substr(0, label_width);
        // The levels have a table of their own.
        if (label.find_first_not_of(' ') != std::string::npos) levels = label.find("multigrid") != std::string::npos;
        if (!levels) add(label, fact.substr(label.size()));
    }
    return "<table id=\"facts\">\n" + rows + "</table>\n";
}

std::string sparsity_section(const Sparsity& picture) {
    std::string note =
        picture.height == picture.rows && picture.width == picture.columns
            ? "Each cell is an entry."
            : fmt::format("Each cell covers up to {} x {} positions; a stronger colour has more entries.",
                          ceil_div(picture.rows, picture.height), ceil_div(picture.columns, picture.width));
    if (!picture.row_starts.empty()) {
        note += picture.row_starts.size() < most_boundaries
                    ? " Lines part the ranks; entries outside the diagonal blocks are halo."
                    : " Lines part groups of ranks.";
    }
    return section("sparsity", "Sparsity", sparsity_plot(picture), note);
}

std::string levels_section(const Report& report) {
    if (report.levels.empty()) return "";
    std::string rows =
        R"(<tr><th>level</th><th class="number">rows</th><th class="number">nonzeros</th>)"
        R"(<th class="number">per row</th><th class="number">ranks</th><th>nonzeros beside A's</th></tr>)";
    for (const LevelReport& level : report.levels) {
        const auto nonzeros = static_cast<double>(level.nonzeros);
        rows += fmt::format(
            "\n<tr><th>{}</th>{}{}{}{}{}</tr>", &level - report.levels.data(), number_cell(std::to_string(level.rows)),
            number_cell(std::to_string(level.nonzeros)),
            number_cell(fmt::format("{:.1f}", nonzeros / static_cast<double>(greater<GlobalIndex>(level.rows, 1)))),
            number_cell(std::to_string(level.ranks)),
            bar_cell(nonzeros, static_cast<double>(report.levels[0].nonzeros)));
    }
    return section("levels", "Multigrid levels", "<table>" + rows + "</table>",
                   fmt::format("The operator complexity is {:.2f}, and the preconditioner takes {}.",
                               report.operator_complexity, describe_bytes(report.preconditioner_bytes)));
}

std::string time_section(const SolveSummary& summary) {
    const double total = summary.read_seconds + summary.setup_seconds + summary.solve_seconds;
    std::string rows;
    const auto add = [&](const std::string& name, double seconds, const char* style_class) {
        rows += fmt::format("<tr><th class=\"{}\">{}</th>{}{}{}</tr>\n", style_class, html_text(name),
                            number_cell(describe_seconds(seconds)),
                            number_cell(fmt::format("{:.0f}%", 100 * seconds / total)), bar_cell(seconds, total));
    };
    add("read", summary.read_seconds, "whole");
    add("set-up", summary.setup_seconds, "whole");
    for (const PhaseTime& phase : summary.report.phases) add(phase.name, phase.seconds, "part");
    add("solve", summary.solve_seconds, "whole");
    return section("time", "Where the time went", "<table>" + rows + "</table>",
                   describe_seconds(total) +
                       " in all, on the slowest rank. Set-up includes assembly, and any attempts that were given up.");
}

std::string command_section(const SolveSummary& summary) {
    std::vector<std::string> words = summary.command;
    if (summary.report.ranks > 1) words.insert(words.begin(), {"mpirun", "-n", std::to_string(summary.report.ranks)});
    return section("repeat", "To repeat this run", "<pre id=\"command\">" + html_text(shell_line(words)) + "</pre>",
                   "Run it from the same directory.");
}

std::string page_text(const SolveSummary& summary, const Outcome& outcome) {
    const Report& report = summary.report;
    const bool solved = outcome.status == done,
               of_first = summary.options.relative_to == "first" && !report.history.empty();
    const double tolerance = summary.options.rtol * (of_first ? report.history[0] : 1);
    const std::string verdict = fmt::format("{}{} after {}", solved ? "" : "Not converged: ", to_string(report.status),
                                            counted(report.iterations, "iteration"));
    const std::string convergence = section("convergence", "Convergence", convergence_plot(report, tolerance),
                                            "The line is ‖b − Ax‖ / ‖b‖ by the method's own account. The dot is that "
                                            "of the x returned, recomputed from A.");
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1><p id="verdict" class="{2}">{3}</p>
{4}<div class="pair">{5}{6}</div>
{7}{8}{9}<footer>halosolve {10}</footer></body></html>
)",
                       html_text(summary.matrix), style, solved ? "good" : "bad", verdict,
                       facts(outcome.text, summary.matrix), convergence, sparsity_section(summary.sparsity),
                       levels_section(report), time_section(summary), command_section(summary), HALOSOLVE_VERSION);
}

}  // namespace

void check_page(const Context& context, const std::string& page, const std::string& x_file,
                const std::vector<std::filesystem::path>& inputs) {
    check_output(context, page, inputs);
    const auto place = [](const std::string& file) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
    };
    context.communicator().agree([&] {
        if (!x_file.empty() && place(page) == place(x_file))
            throw Error(Cause::input, page + ": is given for both x and the report");
    });
}

void write_page(const Context& context, const std::string& page, const SolveSummary& summary, Outcome& outcome) {
    write_text(context, page, context.communicator().agree([&] { return page_text(summary, outcome); }));
    outcome.record.add({{"report", page}});
    outcome.text += line("report", "written to " + page);
}

}  // namespace halosolve::cli
