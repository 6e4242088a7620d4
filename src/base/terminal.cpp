#include "base/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

namespace cutaway {

Style Style::of(std::FILE* stream) {
    const char* no_colour = std::getenv("NO_COLOR");
    return Style(isatty(fileno(stream)) != 0 && (no_colour == nullptr || *no_colour == '\0'));
}

std::string Style::paint(std::string_view attributes, std::string_view text) const {
    if (!coloured_ || text.empty()) return std::string(text);
    return fmt::format("\x1b[{}m{}\x1b[0m", attributes, text);
}

}  // namespace cutaway
