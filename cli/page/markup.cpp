#include "markup.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "../record.hpp"

namespace halosolve::cli {
namespace {

bool is_plain(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) ||
           std::string_view("_-+./:,@%=").find(c) != std::string_view::npos;
}

std::string shell_word(const std::string& word) {
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
    const bool shows = printable(word) == word;
    std::string quoted = shows ? "'" : "$'";
    for (const char c : word) {
        if (shows) {
            quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
        } else {
            quoted += is_plain(c) ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
        }
    }
    return quoted + "'";
}

}  // namespace

std::string html_text(const std::string& text) {
    std::string escaped;
    for (const char c : printable(text)) {
        const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
        escaped += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    }
    return escaped;
}

std::string shell_line(const std::vector<std::string>& words) {
    std::vector<std::string> quoted(words.size());
    std::ranges::transform(words, quoted.begin(), shell_word);
    return fmt::format("{}", fmt::join(quoted, " "));
}

}  // namespace halosolve::cli
