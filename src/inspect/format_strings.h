// Reads the formats of printf and scanf, as the C standard and glibc's manual describe them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/types.h"

namespace cutaway {

// What a format wants of one argument. A star for a width is one of these too.
struct Conversion {
    enum class Wanted : u8 { Integer, Float, String, Pointer, IntegerTarget, FloatTarget, PointerTarget };

    std::string_view text;  // "%-5ld"
    char letter = 0;
    Wanted wanted = Wanted::Integer;
    u64 size = 0;              // of the number, or of what a pointer points to
    unsigned argument = 0;     // counted from the one after the format
    std::optional<u64> limit;  // the most characters of a string: printf's precision, or scanf's width
    bool has_unknown_limit = false;
};

// It ends before a conversion that it does not know, since a program may add its own to printf.
std::vector<Conversion> parse_format(std::string_view format, bool scans, unsigned word_size);

}  // namespace cutaway
