#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cutaway {

// As one word of a command that the user can paste.
std::string quote_for_shell(const std::string& word);
std::string join_for_shell(const std::vector<std::string>& words);

// Splits flags at blanks, as a shell would: quotes and backslashes keep a word together. Nothing is expanded.
std::vector<std::string> split_words(std::string_view text);

}  // namespace cutaway
