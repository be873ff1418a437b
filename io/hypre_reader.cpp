// Reads what HYPRE_IJMatrixPrint and HYPRE_IJVectorPrint write: a text file for each rank, NAME.00000 and so on.
#include <numeric>

#include <fmt/core.h>

#include <halosolve/halo/route.hpp>
#include <halosolve/io/raw_file.hpp>
#include <halosolve/io/text/entry_lines.hpp>

namespace halosolve::io {
namespace {

namespace fs = std::filesystem;

// Inclusive, and from the files' own base.
struct Span {
    GlobalIndex lower = 0, upper = 0;
};

struct Part {
    fs::path file;
    bool vector = false;
    Span rows{}, columns{};
    Offset body = 0, end = 0;  // bytes
};

// Nothing, unless the first line has the bounds of a matrix or vector.
std::optional<Part> read_heading(const fs::path& file) {
    Lines lines(file);
    Fields fields(lines.next().value_or(""));
    Part part{.file = file, .body = lines.position(), .end = lines.file_bytes()};
    try {
        part.rows = {fields.integer("ilower"), fields.integer("iupper")};
        part.vector = fields.line_done();
        if (!part.vector) part.columns = {fields.integer("jlower"), fields.integer("jupper")};
        fields.next_line();
    } catch (const Error&) {
        return std::nullopt;
    }
    constexpr GlobalIndex largest = GlobalIndex{1} << 62;
    const auto sound = [](Span span) {
        return span.lower >= 0 && span.upper >= span.lower - 1 && span.upper < largest;
    };
    return !lines.gzipped() && sound(part.rows) && sound(part.columns) ? std::optional(part) : std::nullopt;
}

// Any of the numbered files stands for them all.
std::vector<fs::path> sibling_files(const fs::path& file) {
    const std::string ending = file.extension();
    if (ending.size() != 6 || ending.find_first_not_of("0123456789", 1) != std::string::npos) return {file};
    const auto numbered = [&](std::size_t k) { return fs::path(file).replace_extension(fmt::format(".{:05}", k)); };
    std::vector<fs::path> files;
    while (fs::is_regular_file(numbered(files.size()))) files.push_back(numbered(files.size()));
    if (files.size() <= std::stoul(ending.substr(1)) || fs::exists(numbered(files.size() + 1))) {
        bad_input("is one of several files, of which {} is missing", numbered(files.size()).string());
    }
    return files;
}

// The name that the user gave is put before every message already.
template <class Work>
auto about_part(const FileObject& object, const fs::path& file, Work work) {
    return file == object.file ? work() : about(file, work);
}

// The files do not say how many entries they have. But hypre ends each value with an exponent such as e+00.
bool ends_within_a_number(const Part& part) {
    constexpr Offset two_lines = 128;
    const std::string end = RawFile(part.file).read(greater<Offset>(part.end - two_lines, 0), two_lines);
    const std::size_t exponent = end.rfind('e');
    return exponent != std::string::npos && end.back() != '\n' &&
           end.size() - exponent != std::string_view("e+00").size();
}

Part read_part(const fs::path& file, const Part* before) {
    const std::optional<Part> part = read_heading(file);
    if (!part) bad_input("line 1: expected hypre's ilower iupper jlower jupper, or jlower jupper");
    if (ends_within_a_number(*part)) bad_input("is cut short: its last value lacks its exponent and its newline");
    if (!before) return *part;
    if (part->vector != before->vector || part->rows.lower != before->rows.upper + 1) {
        bad_input("line 1: does not go on from {}, whose last row is {}; it may be left from another run",
                  before->file.string(), before->rows.upper);
    }
    return *part;
}

struct Body {
    std::vector<Part> parts;
    Span rows, columns;
};

GlobalIndex parse_index(Fields& line, const char* what, Span span) {
    return line.index(what, span.lower, span.upper - span.lower + 1, "; a later file may be missing");
}

// Parses this rank's share of the bytes of all files. `own` says of each entry whether it is in its file's own rows.
RawEntries parse_share(const FileObject& object, const Body& body, const Context& context, std::vector<bool>& own) {
    const auto parse = [&](Fields& line, RawEntries& out) {
        out.rows.push_back(parse_index(line, "row index", body.rows));
        out.columns.push_back(body.parts[0].vector ? 0 : parse_index(line, "column index", body.columns));
        out.parts.push_back(line.real("value"));
    };
    Offset bytes = 0;
    for (const Part& part : body.parts) bytes += part.end - part.body;
    auto [first, count] = equal_share(context, bytes);
    ReadProgress progress(object.options, count);
    Parsed all;
    for (const Part& part : body.parts) {
        const Offset begin = part.body + greater<Offset>(first, 0), end = lesser(part.end, part.body + first + count);
        first -= part.end - part.body;
        if (begin >= end) continue;
        about_part(object, part.file, [&] {
            Lines lines(part.file);
            lines.keep_bytes(begin, end);
            const Offset start = lines.position();
            all.lines = 0;
            parse_lines(context, lines, parse, object.stored, progress, all);
            if (all.failure) all.rethrow(lines_before(part.file, start));
        });
        for (auto e = std::ssize(own); e < all.count; ++e) {
            const GlobalIndex row = all.entries.rows[e] + body.rows.lower;
            own.push_back(row >= part.rows.lower && row <= part.rows.upper);
        }
    }
    return std::move(all.entries);
}

struct Position {
    GlobalIndex row, column;
};

// Marks each position that comes again later. All are in this rank's rows.
HostArray<char> find_repeated(const HostArray<Position>& positions, const Partition& rows) {
    const GlobalIndex first = rows.first();
    std::vector<Offset> starts(rows.local_size() + 1);
    for (const Position& position : positions) ++starts[position.row - first];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    HostArray<Offset> order(positions.size());
    for (Offset e = std::ssize(positions); e-- > 0;) order[--starts[positions[e].row - first]] = e;

    HostArray<char> repeated(positions.size(), 0);
    for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
        std::sort(order.begin() + starts[i], order.begin() + starts[i + 1], [&](Offset a, Offset b) {
            return std::pair(positions[a].column, a) < std::pair(positions[b].column, b);
        });
        for (Offset k = starts[i]; k + 1 < starts[i + 1]; ++k) {
            repeated[order[k]] = static_cast<char>(positions[order[k]].column == positions[order[k + 1]].column);
        }
    }
    return repeated;
}

// hypre sets an entry of a file's own rows, where assembly would add it. So one that is set again later becomes 0. The
// two may have been parsed by different ranks; the row's owner sees both, in the order of the files.
void drop_overwritten(RawEntries& entries, const std::vector<bool>& own, const Partition& rows) {
    const Communicator& communicator = rows.context().communicator();
    // Calls work(entry, its place in the outgoing messages).
    std::vector<Offset> starts(communicator.size() + 1);
    const auto for_each_own = [&](std::vector<Offset>& next, auto work) {
        for (Offset e = 0; e < std::ssize(own); ++e) {
            if (own[e]) work(e, next[rows.owner(entries.rows[e])]++);
        }
    };
    for_each_own(starts, [](Offset, Offset) {});
    std::vector<Neighbor> owners;
    for (int rank = 0; rank < communicator.size(); ++rank) {
        if (starts[rank] > 0) owners.push_back({rank, starts[rank]});
    }
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Offset{0});
    const Route route(communicator, owners);

    HostArray<Position> outgoing, incoming;
    HostArray<char> overwritten;
    communicator.agree([&] {
        outgoing.resize(route.sent());
        overwritten.resize(route.sent());
        incoming.resize(route.received());
        std::vector<Offset> next = starts;
        for_each_own(next, [&](Offset e, Offset at) { outgoing[at] = {entries.rows[e], entries.columns[e]}; });
    });
    route.move(outgoing.data(), incoming.data());
    outgoing = HostArray<Position>();
    const HostArray<char> repeated = communicator.agree([&] { return find_repeated(incoming, rows); });
    route.reversed().move(repeated.data(), overwritten.data());
    for_each_own(starts, [&](Offset e, Offset at) {
        if (overwritten[at]) entries.parts[e] = 0;
    });
}

}  // namespace

bool is_hypre(const fs::path& file) { return read_heading(file).has_value(); }

std::vector<FileObject> list_hypre(const FileObject& blank) {
    FileObject object = blank;
    object.files = sibling_files(blank.file);
    std::vector<Part> parts;
    Span columns{std::numeric_limits<GlobalIndex>::max(), -1};
    for (const fs::path& file : object.files) {
        const Part part =
            about_part(object, file, [&] { return read_part(file, parts.empty() ? nullptr : &parts.back()); });
        parts.push_back(part);
        columns = {lesser(columns.lower, part.columns.lower), greater(columns.upper, part.columns.upper)};
        object.stored += (part.end - part.body) / std::ssize(std::string_view("0 1\n"));
    }
    const Span rows{parts.front().rows.lower, parts.back().rows.upper};
    object.format = "hypre IJ";
    object.kind = parts[0].vector ? ObjectKind::vector : ObjectKind::matrix;
    object.rows = rows.upper - rows.lower + 1;
    object.columns = columns.upper - columns.lower + 1;
    object.read = [object, body = Body{parts, rows, columns}](const Partition& partition) {
        const Context& context = partition.context();
        std::vector<bool> own;
        RawEntries entries = context.communicator().agree([&] { return parse_share(object, body, context, own); });
        drop_overwritten(entries, own, partition);
        return entries;
    };
    return {object};
}

}  // namespace halosolve::io
