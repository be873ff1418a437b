// Reads Matrix Market: https://math.nist.gov/MatrixMarket/formats.html
#include <algorithm>
#include <cctype>

#include <fmt/ranges.h>

#include <halosolve/io/text/entry_lines.hpp>
#include <halosolve/io/text/lines.hpp>

namespace halosolve::io {
namespace {

struct Header {
    bool vector = false;  // with one index, and one size
    bool array = false;
    int parts = 1;  // the numbers in a value: 0 for a pattern
    Symmetry symmetry = Symmetry::general;
    GlobalIndex rows = 0, columns = 1;
    Offset entries = 0, lines = 0;

    // Where a column of an array starts.
    GlobalIndex top_row(GlobalIndex column) const {
        return symmetry == Symmetry::general ? 0 : column + (symmetry == Symmetry::skew ? 1 : 0);
    }
};

// What follows the percent signs that start a line, in lower case. Nothing, if the line is no comment.
std::optional<std::string> comment_of(std::string_view line) {
    line.remove_prefix(lesser(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with('%')) return std::nullopt;
    std::string comment(line.substr(lesser(line.find_first_not_of('%'), line.size())));
    for (char& c : comment) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return comment;
}

// The words after %%MatrixMarket, if that starts the first line that is not blank.
std::optional<std::string> find_banner(Lines& lines, Offset& line_number) {
    while (const auto line = lines.next()) {
        ++line_number;
        if (const auto comment = comment_of(*line)) {
            const std::string_view name = "matrixmarket";
            if (Fields(*comment).word() != name) break;
            return comment->substr(comment->find(name) + name.size());
        }
        if (!Fields(*line).line_done()) break;
    }
    return std::nullopt;
}

template <class Meaning>
Meaning keyword(Fields& banner, std::initializer_list<std::pair<std::string_view, Meaning>> choices) {
    const std::string_view word = banner.word();
    std::vector<std::string_view> names;
    for (const auto& [name, meaning] : choices) {
        if (name == word) return meaning;
        names.push_back(name);
    }
    bad_input("the banner has {} where it needs one of {}", word.empty() ? "nothing" : quoted_word(word),
              fmt::to_string(fmt::join(names, ", ")));
}

void parse_banner(Fields banner, Header& header) {
    header.vector = keyword<bool>(banner, {{"matrix", false}, {"vector", true}});
    header.array = keyword<bool>(banner, {{"coordinate", false}, {"array", true}});
    header.parts = keyword<int>(
        banner, {{"real", 1}, {"double", 1}, {"integer", 1}, {"unsigned-integer", 1}, {"complex", 2}, {"pattern", 0}});
    header.symmetry = keyword<Symmetry>(banner, {{"general", Symmetry::general},
                                                 {"symmetric", Symmetry::symmetric},
                                                 {"skew-symmetric", Symmetry::skew},
                                                 {"hermitian", Symmetry::hermitian}});
    if (header.array && header.parts == 0) bad_input("an array cannot be a pattern");
}

// AmgX's extension hides in a comment, and changes what the lines below it mean.
void refuse_amgx(Fields comment) {
    const std::string_view first = comment.word();
    if (first != "amgx" && first != "nvamg") return;
    for (std::string_view word = comment.word(); !word.empty(); word = comment.word()) {
        if (word == "rhs" || word == "solution" || word == "base0" || word == "diagonal") {
            bad_input("AmgX's extension '{}' is not supported", word);
        }
    }
}

void parse_sizes(Fields line, Header& header) {
    const auto size = [&](const char* what) {
        const GlobalIndex value = line.integer(what);
        if (value < 0) bad_input("the {} cannot be {}", what, value);
        return value;
    };
    header.rows = size("number of rows");
    if (!header.vector) header.columns = size("number of columns");
    if (header.symmetry != Symmetry::general && header.rows != header.columns) {
        bad_input("a {} x {} matrix cannot be stored as one triangle", header.rows, header.columns);
    }
    if (!header.array) {
        header.entries = size("number of entries");
    } else if (__builtin_mul_overflow(header.rows, header.columns, &header.entries)) {
        bad_input("an array of {} x {} is too large", header.rows, header.columns);
    } else if (header.symmetry != Symmetry::general) {
        header.entries = (header.entries - header.rows) / 2 + (header.symmetry == Symmetry::skew ? 0 : header.rows);
    }
    line.next_line();
}

Header read_header(const std::filesystem::path& file) {
    Lines lines(file);
    Header header;
    const auto on_this_line = [&](auto parse) { about(fmt::format("line {}", header.lines), parse); };
    const std::string banner = find_banner(lines, header.lines).value_or("");
    on_this_line([&] {
        if (banner.find_first_of("%0123456789", banner.find('\r')) != std::string::npos) {
            bad_input("lines end in a lone carriage return; save the file with LF or CRLF");
        }
        parse_banner(Fields(banner), header);
    });
    while (const auto line = lines.next()) {
        ++header.lines;
        if (const auto comment = comment_of(*line)) {
            on_this_line([&] { refuse_amgx(Fields(*comment)); });
        } else if (!Fields(*line).line_done()) {
            on_this_line([&] { parse_sizes(Fields(*line), header); });
            return header;
        }
    }
    bad_input("line {}: the file ends before the line of sizes", header.lines);
}

GlobalIndex parse_index(Fields& line, const char* what, GlobalIndex size) {
    const GlobalIndex index = line.integer(what);
    if (index < 1 || index > size) bad_input("the {} {} is outside 1 to {}", what, index, size);
    return index - 1;
}

void parse_entry(const Header& header, Fields& line, RawEntries& out) {
    if (!header.array) {
        out.rows.push_back(parse_index(line, "row index", header.rows));
        out.columns.push_back(header.vector ? 0 : parse_index(line, "column index", header.columns));
    }
    // Some published patterns keep a column of weights, which their banner says to ignore.
    if (header.parts == 0 && !line.line_done()) line.real("value");
    out.parts.push_back(header.parts == 0 ? 1 : line.real("value"));
    if (header.parts == 2) out.parts.push_back(line.real("imaginary part"));
}

// An array's values run down the columns.
void place_array_entries(const Header& header, TextShare& share) {
    GlobalIndex column = 0, row = header.top_row(0) + share.first;
    for (Offset e = 0; e < share.count; ++e, ++row) {
        while (row >= header.rows) row += header.top_row(++column) - header.rows;
        share.entries.rows.push_back(row);
        share.entries.columns.push_back(column);
    }
}

RawEntries read_body(const std::filesystem::path& file, const Header& header, const Partition& rows) {
    const auto parse = [&](Fields& line, RawEntries& out) { parse_entry(header, line, out); };
    TextShare share = read_entry_lines(rows.context(), {file, header.lines, header.entries, parse});
    if (header.array) rows.context().communicator().agree([&] { place_array_entries(header, share); });
    mirror(share.entries, header.symmetry, header.parts == 2, rows);
    return std::move(share.entries);
}

}  // namespace

bool is_matrix_market(const std::filesystem::path& file) {
    Lines lines(file);
    Offset line_number = 0;
    return find_banner(lines, line_number).has_value();
}

std::vector<FileObject> list_matrix_market(const std::filesystem::path& file) {
    const Header header = read_header(file);
    FileObject object;
    object.kind = header.vector || (header.array && header.columns == 1) ? ObjectKind::vector : ObjectKind::matrix;
    object.rows = header.rows;
    object.columns = header.columns;
    object.stored = header.entries;
    object.complex = header.parts == 2;
    object.read = [=](const Partition& rows) { return read_body(file, header, rows); };
    return {object};
}

}  // namespace halosolve::io
