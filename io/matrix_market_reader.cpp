// Reads Matrix Market: https://math.nist.gov/MatrixMarket/formats.html
#include <algorithm>
#include <cctype>

#include <fmt/ranges.h>

#include <halosolve/io/amgx.hpp>

namespace halosolve::io {
namespace {

struct Header {
    bool vector = false;  // with one index, and one size
    bool array = false;
    int parts = 1;  // the numbers in a value: 0 for a pattern
    Symmetry symmetry = Symmetry::general;
    GlobalIndex rows = 0, columns = 1;
    Offset entries = 0, lines = 0, bytes = 0;
    AmgxLine amgx;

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
    header.entries = header.array ? dense_entries(header.rows, header.columns) : size("number of entries");
    if (header.array && header.symmetry != Symmetry::general) {
        header.entries = (header.entries - header.rows) / 2 + (header.symmetry == Symmetry::skew ? 0 : header.rows);
    }
    line.next_line();
}

Header read_header(Lines& lines) {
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
            if (line->find("%%") != std::string_view::npos) on_this_line([&] { header.amgx.parse(*comment); });
        } else if (!Fields(*line).line_done()) {
            on_this_line([&] { parse_sizes(Fields(*line), header); });
            header.bytes = lines.position();
            return header;
        }
    }
    bad_input("line {}: the file ends before the line of sizes", header.lines);
}

__attribute__((flatten)) void parse_entry(const Header& header, Fields& line, RawEntries& out) {
    if (!header.array) {
        const GlobalIndex base = header.amgx.base0 ? 0 : 1;
        out.rows.push_back(line.index("row index", base, header.rows));
        out.columns.push_back(header.vector ? 0 : line.index("column index", base, header.columns));
    }
    // Some published patterns keep a column of weights, which their banner says to ignore.
    if (header.parts == 0 && !line.line_done()) line.real("value");
    out.parts.push_back(header.parts == 0 ? 1 : line.real("value"));
    if (header.parts == 2) out.parts.push_back(line.real("imaginary part"));
}

// An array's values run down the columns.
void place_array_entries(const Header& header, TextShare& share) {
    share.entries.rows.reserve(share.count);
    share.entries.columns.reserve(share.count);
    GlobalIndex column = 0, row = header.top_row(0) + share.first;
    for (Offset e = 0; e < share.count; ++e, ++row) {
        while (row >= header.rows) row += header.top_row(++column) - header.rows;
        share.entries.rows.push_back(row);
        share.entries.columns.push_back(column);
    }
}

RawEntries read_body(const FileObject& object, const Header& header, const TextRange& range, const Partition& rows) {
    const auto parse = [&](Fields& line, RawEntries& out) { parse_entry(header, line, out); };
    TextShare share = read_entry_lines(rows.context(), range, parse, header.entries, object.options);
    if (header.array) rows.context().communicator().agree([&] { place_array_entries(header, share); });
    mirror(share.entries, header.symmetry, object.complex, rows);
    return std::move(share.entries);
}

std::vector<FileObject> list_amgx_system(const FileObject& matrix, const Header& header, const TextRange& body) {
    const auto tail = about(fmt::format("line {}", header.lines),
                            [&] { return std::make_shared<AmgxTail>(matrix, header.amgx, body); });
    std::vector<FileObject> objects{matrix};
    objects[0].name = '/';
    objects[0].read = [=](const Partition& rows) {
        RawEntries entries = read_body(matrix, header, tail->entry_lines(rows.context()), rows);
        tail->add_diagonal(rows.context(), entries);
        return entries;
    };
    if (header.amgx.diagonal) objects[0].stored += matrix.rows * header.amgx.block_columns;
    const auto add = [&](const char* name, VectorRole role, GlobalIndex length) {
        FileObject& vector = objects.emplace_back(matrix);
        vector.name = name;
        vector.kind = ObjectKind::vector;
        vector.rows = vector.stored = length;
        vector.columns = 1;
        vector.dense = true;
        vector.read = [=](const Partition& rows) { return tail->read_vector(rows.context(), role); };
    };
    if (header.amgx.rhs) add("/b", VectorRole::rhs, matrix.rows);
    if (header.amgx.solution) add("/x0", VectorRole::guess, matrix.columns);
    return objects;
}

}  // namespace

bool is_matrix_market(const std::filesystem::path& file) {
    Lines lines(file);
    Offset line_number = 0;
    return find_banner(lines, line_number).has_value();
}

std::vector<FileObject> list_matrix_market(const FileObject& blank) {
    Lines lines(blank.file);
    const Header header = read_header(lines);
    FileObject object = blank;
    object.format = header.amgx.has_tail() ? "AmgX Matrix Market" : "Matrix Market";
    object.gzip_bytes = lines.gzipped() ? lines.file_bytes() : 0;
    object.dense = header.array;
    object.kind = header.vector || (header.array && header.columns == 1) ? ObjectKind::vector : ObjectKind::matrix;
    object.rows = header.rows;
    object.columns = header.columns;
    object.stored = header.entries;
    object.complex = header.parts == 2;
    const TextRange body{blank.file, {header.bytes, header.lines}};
    if (header.amgx.has_tail()) return list_amgx_system(object, header, body);
    object.read = [=](const Partition& rows) { return read_body(object, header, body, rows); };
    return {object};
}

}  // namespace halosolve::io
