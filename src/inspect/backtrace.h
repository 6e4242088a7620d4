// The calls that a thread is in the middle of, innermost first.
#pragma once

#include <string>
#include <vector>

#include "inspect/inspector.h"

namespace cutaway {

// One call on the stack. It is cheap to find and to keep, as nothing in it has a name yet.
struct Activation {
    VirtAddr address;        // within the instruction that it is running; for all but the innermost, a call
    VirtAddr frame_address;  // the stack pointer before it was called; 0 if the stack cannot be followed further
    CodeOrigin origin;
};

constexpr size_t deepest_backtrace = 1 << 20;

// Is shown each call's own registers, and what was found of its caller. It says whether to go on to that caller.
using CallVisitor = std::function<bool(const Activation&, const FrameRegisters&, const std::optional<Unwound>&)>;

std::vector<Activation> unwind_stack(Inspector& inspector, const ThreadView& thread, size_t deepest = deepest_backtrace,
                                     const CallVisitor& visit = {});

std::string name_function(Inspector& inspector, const std::vector<Activation>& stack, size_t index);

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

Backtrace name_frames(Inspector& inspector, const std::vector<Activation>& stack);

}  // namespace cutaway
