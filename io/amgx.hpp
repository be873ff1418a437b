// AmgX's extension of Matrix Market: a comment that announces diagonal blocks, b and x0 after the entries.
#pragma once

#include <halosolve/io/text/entry_lines.hpp>

namespace halosolve::io {

struct AmgxLine {
    Offset block_rows = 1, block_columns = 1;
    bool base0 = false, diagonal = false, rhs = false, solution = false;

    // Takes what follows the percent signs of a comment, in lower case, and ignores one that is not AmgX's.
    void parse(std::string_view comment);
    bool has_tail() const { return diagonal || rhs || solution; }
};

// What follows a matrix's entries. All but the constructor are collective.
class AmgxTail {
public:
    // `matrix` has the shape and the number of entries, and `body` starts at the first of those.
    AmgxTail(FileObject matrix, const AmgxLine& line, TextRange body);

    // The lines of the entries. Only counting them shows where they end, which is done once.
    TextRange entry_lines(const Context& context);
    // Appends the diagonal blocks, if there are any, to triplets.
    void add_diagonal(const Context& context, RawEntries& entries);
    RawEntries read_vector(const Context& context, VectorRole role);

private:
    enum Section { diagonal, rhs, solution, sections };
    // Appends this rank's share of a section's values, and returns which those are.
    Share read_section(const Context& context, Section wanted, HostArray<double>& parts);

    FileObject matrix_;
    AmgxLine line_;
    TextRange body_;
    std::optional<Offset> values_[sections];
    Offset numbers_ = 0;  // in all sections, without their lengths
    std::optional<TextPlace> start_;
};

}  // namespace halosolve::io
