// Characters that do not belong in a user's text file.
#pragma once

#include <string>
#include <string_view>

namespace cutaway {

// The character that `text` starts with, with all its bytes if it is UTF-8.
std::string_view first_character(std::string_view text);

// Says that `character` does not belong, and what to type instead if it came from a Chinese input method.
std::string describe_stray_character(std::string_view character);

}  // namespace cutaway
