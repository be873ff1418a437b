// Parses a text file's entries, one to a line, on all ranks and their threads.
#pragma once

#include <exception>

#include <halosolve/io/format.hpp>
#include <halosolve/io/text/fields.hpp>
#include <halosolve/io/text/lines.hpp>

namespace halosolve::io {

// Appends the entry of one line that is neither blank nor a comment. It is called from several threads.
using ParseLine = std::function<void(Fields& line, RawEntries& out)>;

// The outcome of a run of lines. Parsing stops at the first bad one, which `lines` then leaves out.
struct Parsed {
    RawEntries entries;
    Offset count = 0, lines = 0;
    std::exception_ptr failure;
    bool at_a_line = false;  // it was in parsing, and not in reading

    // An entry has at most two parts, so lines with many numbers count for more.
    bool exceeds(Offset most) const { return greater<Offset>(count, std::ssize(entries.parts) / 2) > most; }
    // Throws the failure with its line number.
    void rethrow(Offset earlier_lines) const;
};

// Adds what is left of `lines` to `all`, and stops early once that has over `most` entries. It does not communicate.
void parse_lines(const Context& context, Lines& lines, const ParseLine& parse, Offset most, ReadProgress& progress,
                 Parsed& all);

// How many lines end before this byte.
Offset lines_before(const std::filesystem::path& file, Offset byte);

// The start of a line.
struct TextPlace {
    Offset byte = 0, lines = 0;
    TextPlace operator+(TextPlace other) const { return {byte + other.byte, lines + other.lines}; }
};

struct TextRange {
    std::filesystem::path file;
    TextPlace start;
    Offset end = Lines::unlimited;
};

struct TextShare {
    RawEntries entries;
    Offset first = 0, count = 0;      // which of the range's entries these are
    Offset lines = 0;                 // that they were found in
    Offset total = 0, last_line = 0;  // of the whole range
};

// The rest are collective, and their errors give the line number.

// More than `most` entries are an error that starts with `promise`.
TextShare read_lines(const Context& context, const TextRange& range, const ParseLine& parse, Offset most,
                     const std::string& promise, const ReadOptions& options);

// The range must have exactly the entries that the line before it promises.
TextShare read_entry_lines(const Context& context, const TextRange& range, const ParseLine& parse, Offset entries,
                           const ReadOptions& options);

// The place after that many entries, which up to `more` lines of another kind may follow.
TextPlace find_end_of_entries(const Context& context, const TextRange& range, Offset entries, Offset more);

}  // namespace halosolve::io
