#include <cctype>

#include <fmt/core.h>

#include <halosolve/io/amgx.hpp>

namespace halosolve::io {

void AmgxLine::parse(std::string_view comment) {
    Fields fields(comment);
    const std::string_view first = fields.word();
    if ((first != "amgx" && first != "nvamg") || !comment.starts_with(first)) return;
    int sizes = 0;
    for (std::string_view word = fields.word(); !word.empty(); word = fields.word()) {
        base0 |= word == "base0";
        diagonal |= word == "diagonal";
        rhs |= word == "rhs";
        solution |= word == "solution";
        if (!std::isdigit(static_cast<unsigned char>(word[0]))) continue;
        constexpr Offset largest_block = 1024;
        block_columns = Fields(word).integer("block size");
        if (block_columns < 1 || block_columns > largest_block || ++sizes > 2) {
            bad_input("AmgX's line takes one or two block sizes, from 1 to {}", largest_block);
        }
        if (sizes == 1) block_rows = block_columns;
    }
}

AmgxTail::AmgxTail(FileObject matrix, const AmgxLine& line, TextRange body)
    : matrix_(std::move(matrix)), line_(line), body_(std::move(body)) {
    if (greater(greater(matrix_.rows, matrix_.columns), matrix_.stored) > GlobalIndex{1} << 48) {
        bad_input("a {} x {} matrix of {} entries is too large", matrix_.rows, matrix_.columns, matrix_.stored);
    }
    if (line.diagonal) {
        if (matrix_.rows % line.block_rows != 0 ||
            matrix_.rows / line.block_rows * line.block_columns > matrix_.columns) {
            bad_input("a {} x {} matrix has no diagonal of {} x {} blocks", matrix_.rows, matrix_.columns,
                      line.block_rows, line.block_columns);
        }
        values_[diagonal] = matrix_.rows * line.block_columns;
    }
    if (line.rhs) values_[rhs] = matrix_.rows;
    if (line.solution) values_[solution] = matrix_.columns;
    for (const auto& values : values_) numbers_ += values.value_or(0) * parts_per_value(matrix_.complex);
}

TextRange AmgxTail::entry_lines(const Context& context) {
    if (!start_) start_ = find_end_of_entries(context, body_, matrix_.stored, numbers_ + 2);
    return {body_.file, body_.start, start_->byte};
}

Share AmgxTail::read_section(const Context& context, Section wanted, HostArray<double>& parts) {
    entry_lines(context);
    const auto parse = [](Fields& line, RawEntries& out) {
        while (!line.line_done()) out.parts.push_back(line.real("value"));
    };
    const Offset lengths = (line_.rhs ? 1 : 0) + (line_.solution ? 1 : 0);
    const std::string promise = fmt::format("AmgX's line promises {} numbers after the entries", numbers_ + lengths);
    const TextShare share = read_lines(context, {body_.file, *start_}, parse, numbers_ + lengths, promise, {});
    const HostArray<double>& mine = share.entries.parts;
    const Communicator& communicator = context.communicator();
    const Offset first = communicator.sum_below(std::ssize(mine)), total = communicator.sum(std::ssize(mine));
    const auto number = [&](Offset at) {
        return communicator.sum(at >= first && at < first + std::ssize(mine) ? mine[at - first] : 0.0);
    };

    // AmgX writes a vector's length before it, and reads a vector without. A file of the first kind that has lost its
    // last line must not pass for the second.
    const int width = parts_per_value(matrix_.complex);
    const bool counted = total == numbers_ + lengths;
    const auto first_length = static_cast<double>(values_[rhs].value_or(matrix_.columns));
    if (!counted && (total != numbers_ || number(values_[diagonal].value_or(0) * width) == first_length)) {
        bad_input_everywhere("line {}: {}, but the file has {}", share.last_line, promise, total);
    }
    Offset at = 0, begin = 0, end = 0;
    for (const Section section : {diagonal, rhs, solution}) {
        if (!values_[section]) continue;
        if (counted && section != diagonal) {
            if (const double length = number(at++); length != static_cast<double>(*values_[section])) {
                bad_input_everywhere("after line {}: the {} has the length {}, where {} is needed", start_->lines,
                                     section == rhs ? "rhs" : "solution", length, *values_[section]);
            }
        }
        const Offset start = std::exchange(at, at + *values_[section] * width);
        if (section == wanted) std::tie(begin, end) = std::pair(start, at);
    }
    return communicator.agree([&] {
        const Offset from = std::clamp(first, begin, end), to = std::clamp(first + std::ssize(mine), begin, end);
        if ((from - begin) % width != 0 || (to - begin) % width != 0) {
            bad_input("after line {}: the two parts of a complex value must share a line", start_->lines);
        }
        if (from < to) parts.insert(parts.end(), mine.begin() + (from - first), mine.begin() + (to - first));
        return Share{(from - begin) / width, (to - from) / width};
    });
}

// A block's values run along its rows.
void AmgxTail::add_diagonal(const Context& context, RawEntries& entries) {
    if (!line_.diagonal) return;
    const Share share = read_section(context, diagonal, entries.parts);
    context.communicator().agree([&] {
        for (Offset k = share.first; k < share.first + share.count; ++k) {
            const GlobalIndex row = k / line_.block_columns;
            entries.rows.push_back(row);
            entries.columns.push_back(row / line_.block_rows * line_.block_columns + k % line_.block_columns);
        }
    });
}

RawEntries AmgxTail::read_vector(const Context& context, VectorRole role) {
    RawEntries entries;
    const Share share = read_section(context, role == VectorRole::rhs ? rhs : solution, entries.parts);
    context.communicator().agree([&] {
        for (Offset k = share.first; k < share.first + share.count; ++k) {
            entries.rows.push_back(k);
            entries.columns.push_back(0);
        }
    });
    return entries;
}

}  // namespace halosolve::io
