// Keeps people's text as text, in a page and in a shell.
#pragma once

#include <string>
#include <vector>

namespace halosolve::cli {

// For an element's content or a quoted attribute.
std::string html_text(const std::string& text);

// One line that a shell splits into exactly these words. Control characters and bytes that are not UTF-8 need $'...'.
std::string shell_line(const std::vector<std::string>& words);

}  // namespace halosolve::cli
