// Source lines and call stacks as a reader sees them, with every name already looked up.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/types.h"

namespace cutaway {

// A line of source, ready to show.
struct SourcePlace {
    std::string file;  // empty when it is not known
    u32 line = 0;
    u32 column = 0;
    std::string text;

    std::string file_and_line() const;  // "list.c:12"
};

struct StackFrame {
    VirtAddr address;
    std::string function;
    std::string binary;
    SourcePlace source;
    std::pair<size_t, size_t> marked;  // where in the line's text an expression starts, and its length, if known
    bool is_users = false;
    bool is_inlined = false;  // into the next frame
    u64 calls_left_out = 0;   // after this one
    u32 cycle_length = 0;     // when those only repeat this many calls, the last of which is this one
};

struct Backtrace {
    std::vector<StackFrame> frames;  // with recursions folded
    u64 depth = 0;

    // The innermost frame of the user's own code, if there is one.
    const StackFrame* users_frame() const;

    // Whether a function of this name is among the library frames inside the user's.
    bool is_inside(std::string_view library_function) const;
};

}  // namespace cutaway
