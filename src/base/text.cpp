#include "base/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>
#include <ranges>

namespace cutaway {

constexpr std::string_view size_units = "KMGT";

std::optional<u64> parse_size(std::string_view text) {
    text = trim(text);
    u64 number = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
    if (failure != std::errc{}) return std::nullopt;

    const std::string unit = lower_case(std::string(trim({end, text.end()})));
    if (unit.empty() || unit == "b") return number;

    const size_t rank = size_units.find(static_cast<char>(std::toupper(static_cast<u8>(unit[0]))));
    const std::string rest = unit.substr(1);
    if (rank == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
    const size_t shift = 10 * (rank + 1);
    if (number > std::numeric_limits<u64>::max() >> shift) return std::nullopt;
    return number << shift;
}

std::vector<u64> parse_sizes(std::string_view list) {
    std::vector<u64> sizes;
    for (const auto part : std::views::split(list, ',')) {
        const std::optional<u64> size = parse_size({part.begin(), part.end()});
        if (!size) return {};
        sizes.push_back(*size);
    }
    return sizes;
}

std::string format_size(u64 bytes) {
    std::string unit;
    for (const char larger : size_units) {
        if (bytes == 0 || bytes % 1024 != 0) break;
        bytes /= 1024;
        unit = larger;
    }
    return std::to_string(bytes) + unit;
}

std::string format_count(u64 count) {
    return fmt::format("{}", fmt::group_digits(count));
}

std::string format_hex(u64 value) {
    return fmt::format("{:#x}", value);
}

std::string format_bytes(std::span<const u8> bytes, std::string_view separator) {
    return fmt::format("{:02x}", fmt::join(bytes, separator));
}

std::string format_rights(bool reads, bool writes, bool executes) {
    return {reads ? 'r' : '-', writes ? 'w' : '-', executes ? 'x' : '-'};
}

std::string repeat(std::string_view text, size_t times) {
    return join(std::vector(times, text), "");
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const size_t first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string text) {
    std::ranges::transform(text, text.begin(), [](u8 letter) { return std::tolower(letter); });
    return text;
}

void replace_all(std::string& text, std::string_view old, std::string_view replacement) {
    for (size_t at = text.find(old); at != text.npos; at = text.find(old, at + replacement.size())) {
        text.replace(at, old.size(), replacement);
    }
}

std::string as_xml(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text)) {
        const bool is_markup = letter == '<' || letter == '>' || letter == '&' || letter == '"';
        escaped += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
    }
    return escaped;
}

size_t display_width(std::string_view text) {
    // fmt pads by display width, so the padding that it adds tells how wide the text is.
    std::string visible;
    bool in_colour_sequence = false;
    for (const char byte : text) {
        in_colour_sequence |= byte == '\x1b';
        if (!in_colour_sequence) visible += byte;
        in_colour_sequence &= byte != 'm';
    }
    const size_t field = 2 * visible.size();
    return field - (fmt::formatted_size("{:{}}", visible, field) - visible.size());
}

}  // namespace cutaway
