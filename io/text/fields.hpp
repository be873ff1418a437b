// Splits text into lines of blank-separated words and numbers.
#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include <fast_float/fast_float.h>

#include <halosolve/storage/types.hpp>

namespace halosolve::io {

// A cursor. What it cannot read is an Error that quotes the word. A comment, from % on, ends a line.
class Fields {
public:
    explicit Fields(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

    bool done() const { return at_ == end_; }
    // Whether the line has no more fields.
    bool line_done() {
        while (at_ != end_ && is_blank(*at_)) ++at_;
        return at_ == end_ || *at_ == '\n' || *at_ == '%';
    }
    // The line must have no more fields.
    void next_line() {
        if (!line_done()) reject_extra();
        while (at_ != end_ && *at_++ != '\n') continue;
    }

    // Passes over what is left of the line's fields.
    void skip_fields() { at_ += lesser<std::size_t>(std::string_view(at_, end_).find('\n'), end_ - at_); }

    // Empty at the end of the line.
    std::string_view word();

    // `what` names the field in an error.
    GlobalIndex integer(const char* what) {
        GlobalIndex value = 0;
        return !line_done() && accept(std::from_chars(at_, end_, value)) ? value : unusual_integer(what);
    }
    // One of `size` indices from `base` up, counted from 0. `advice` is for one that is too high.
    GlobalIndex index(const char* what, GlobalIndex base, GlobalIndex size, const char* advice = "") {
        const GlobalIndex value = integer(what);
        if (value < base || value - base >= size) reject_index(what, value, base, size, advice);
        return value - base;
    }
    double real(const char* what) {
        double value = 0;
        return !line_done() && accept(fast_float::from_chars(at_, end_, value)) ? value : unusual_real(what);
    }

private:
    static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
    bool ends_word(const char* at) const { return at == end_ || is_blank(*at) || *at == '\n' || *at == '%'; }

    template <class Result>
    bool accept(Result result) {
        if (result.ec != std::errc() || !ends_word(result.ptr)) return false;
        at_ = result.ptr;
        return true;
    }

    GlobalIndex unusual_integer(const char* what);
    double unusual_real(const char* what);
    [[noreturn]] void reject_extra();
    [[noreturn]] static void reject_index(const char* what, GlobalIndex value, GlobalIndex base, GlobalIndex size,
                                          const char* advice);

    const char *at_, *end_;
};

// A word of a file, made short and printable, in quotes.
std::string quoted_word(std::string_view word);

}  // namespace halosolve::io
