// A complaint about one place in a user's text file.
#pragma once

#include <string>
#include <string_view>

namespace cutaway {

struct SourceComplaint {
    std::string message;
    std::string source;  // the whole line
    size_t line = 0;     // from 1
    size_t offset = 0;   // of the bytes to underline
    size_t length = 1;

    // "FILE:LINE: MESSAGE", then the line with a caret. There is no newline at the end.
    std::string render(std::string_view file) const;
    std::string render_as_warning(std::string_view file) const;
};

// The character that `text` starts with, with all its bytes if it is UTF-8.
std::string_view first_character(std::string_view text);

// Says that `character` does not belong, and what to type instead if it came from a Chinese input method.
std::string describe_stray_character(std::string_view character);

}  // namespace cutaway
