#include <algorithm>
#include <cmath>

#include <halosolve/io/text/fields.hpp>
#include <halosolve/storage/fail.hpp>

namespace halosolve::io {

std::string quoted_word(std::string_view word) {
    constexpr std::size_t longest = 40;
    std::string shown(word.substr(0, longest));
    std::replace_if(
        shown.begin(), shown.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    return "'" + shown + (word.size() > longest ? "...'" : "'");
}

std::string_view Fields::word() {
    if (line_done()) return {};
    const char* first = at_;
    while (!ends_word(at_)) ++at_;
    return {first, at_};
}

// A leading plus, or Fortran's D for the exponent.
double Fields::unusual_real(const char* what) {
    const std::string_view original = word();
    if (original.empty()) bad_input("the {} is missing", what);
    std::string text(original.substr(original.starts_with('+') && !original.starts_with("+-") ? 1 : 0));
    std::replace_if(
        text.begin(), text.end(), [](char c) { return c == 'd' || c == 'D'; }, 'e');
    double value = 0;
    const auto result = fast_float::from_chars(text.data(), text.data() + text.size(), value);
    // A number out of range becomes infinity or zero, as with strtod.
    if (result.ec == std::errc::invalid_argument || result.ptr != text.data() + text.size()) {
        bad_input("the {} {} is not a number{}", what, quoted_word(original),
                  text.find(',') == std::string::npos ? "" : "; use a decimal point, and blanks between fields");
    }
    return value;
}

// Such as 1.2e+01, from a program that prints indices and values alike.
GlobalIndex Fields::unusual_integer(const char* what) {
    const std::string_view original = Fields(*this).word();
    const double value = unusual_real(what);
    if (value != std::floor(value)) bad_input("the {} {} is not a whole number", what, quoted_word(original));
    if (std::fabs(value) > 0x1p53) bad_input("the {} {} is too large", what, quoted_word(original));
    return static_cast<GlobalIndex>(value);
}

void Fields::reject_index(const char* what, GlobalIndex value, GlobalIndex base, GlobalIndex size, const char* advice) {
    bad_input("the {} {} is outside {} to {}{}", what, value, base, size - 1 + base, value < base ? "" : advice);
}

void Fields::reject_extra() { bad_input("{} is one field too many", quoted_word(word())); }

}  // namespace halosolve::io
