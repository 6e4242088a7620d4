// What the readers of small languages share: letters, words and numbers. None of it depends on the locale.
#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cutaway {

constexpr std::string_view white_space = " \t\n\v\f\r";

constexpr bool is_decimal_digit(char c) {
    return c >= '0' && c <= '9';
}

constexpr bool is_ascii_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

constexpr bool is_word_character(char c) {
    return is_ascii_letter(c) || is_decimal_digit(c) || c == '_';
}

// The length of the word that the text starts with, which may be 0.
constexpr size_t word_length(std::string_view text) {
    return std::ranges::find_if_not(text, is_word_character) - text.begin();
}

inline std::string without_white_space(std::string text) {
    std::erase_if(text, [](char c) { return white_space.find(c) != std::string_view::npos; });
    return text;
}

// The stretches between separators. None of them is empty.
inline std::vector<std::string_view> words_in(std::string_view text, std::string_view separators = white_space) {
    std::vector<std::string_view> words;
    for (size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;) {
        words.push_back(text.substr(start, text.find_first_of(separators, start) - start));
        start += words.back().size();
    }
    return words;
}

// There is no result unless all of the text is one number that fits the type.
template <typename Number>
std::optional<Number> number_from(std::string_view text, int base = 10) {
    Number number = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number, base);
    return failure == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

// How far a literal or a line of C goes: through its `closer` or the line's end, unless a backslash comes before that.
constexpr size_t length_through(std::string_view text, char closer) {
    size_t at = 1;
    while (at < text.size() && text[at] != closer && text[at] != '\n') {
        at += text[at] == '\\' ? 2 : 1;
    }
    return std::min(at + 1, text.size());
}

// The length of the comment, literal, word or single other character that C source starts with.
constexpr size_t length_of_c_piece(std::string_view text) {
    if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
    if (text.starts_with("//")) return length_through(text, '\n');
    if (text.starts_with('"') || text.starts_with('\'')) return length_through(text, text[0]);
    const auto is_part = [](char c) { return is_word_character(c) || static_cast<unsigned char>(c) >= 0x80; };
    return std::max<size_t>(1, std::ranges::find_if_not(text, is_part) - text.begin());
}

}  // namespace cutaway
