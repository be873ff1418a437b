// Parses a text file's entries, one to a line, on all ranks and their threads.
#pragma once

#include <halosolve/io/format.hpp>
#include <halosolve/io/text/fields.hpp>

namespace halosolve::io {

struct EntryLines {
    std::filesystem::path file;
    Offset header_lines;  // the last of them gives the number of entries
    Offset entries;
    // Appends the entry of one line that is neither blank nor a comment. It is called from several threads.
    std::function<void(Fields& line, RawEntries& out)> parse;
};

struct TextShare {
    RawEntries entries;
    Offset first = 0, count = 0;  // which of the file's entries these are
};

// Collective. Errors give the line number, and the file must have exactly the entries promised.
TextShare read_entry_lines(const Context& context, const EntryLines& text);

}  // namespace halosolve::io
