// Numbers and users' text, to and from what a terminal shows.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace cutaway {

using Words = std::vector<std::string>;

// "4096", "32K", "8M" or "1G", in powers of two. Either case, and a trailing "B" or "iB", are accepted.
std::optional<u64> parse_size(std::string_view text);
std::vector<u64> parse_sizes(std::string_view list);  // with commas between; empty unless every part is a size

std::string format_size(u64 bytes);   // "32K", or plain bytes when no unit divides it
std::string format_count(u64 count);  // "1,234,567"
std::string format_hex(u64 value);    // "0x1f"

// Two digits for each byte, such as "48 8b".
std::string format_bytes(std::span<const u8> bytes, std::string_view separator = "");
std::string format_rights(bool reads, bool writes, bool executes);  // "r-x"

template <typename Range = Words>
std::string join(const Range& items, std::string_view separator) {
    return fmt::to_string(fmt::join(items, separator));
}

std::string repeat(std::string_view text, size_t times);
std::string_view trim(std::string_view text);
std::string lower_case(std::string text);  // only the letters of ASCII change
void replace_all(std::string& text, std::string_view old, std::string_view replacement);

// Text that is safe to show: valid UTF-8, with tabs as spaces and other control characters replaced.
std::string printable(std::string_view text);

// As printable(), and safe in XML too, even in an attribute.
std::string as_xml(std::string_view text);

// How many terminal columns the text takes. A Chinese character takes two, a colour sequence none.
size_t display_width(std::string_view text);

}  // namespace cutaway
