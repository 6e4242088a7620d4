// The bits of the x87's status and control words.
#pragma once

#include "base/types.h"

namespace cutaway::x86::x87 {

// Each exception has a flag in the status word, and a mask at the same place in the control word.
constexpr u64 exceptions = 0x3f;
constexpr u64 inexact = 1 << 5;
constexpr u64 stack_fault = 1 << 6;
constexpr u64 error_pending = 1 << 7;
constexpr u64 busy = 1 << 15;
constexpr unsigned top_shift = 11;
constexpr u64 top_mask = 7 << top_shift;

constexpr u64 c0 = 1 << 8, c1 = 1 << 9, c2 = 1 << 10, c3 = 1 << 14;
constexpr u64 condition_codes = c0 | c1 | c2 | c3;
constexpr u64 empty_class = c3 | c0;  // what fxam says of an empty register

// The number of the register that lies this far below the top of the stack.
constexpr unsigned register_at(u64 status, unsigned depth) {
    return ((status >> top_shift) + depth) % 8;
}

// The control word has bits that always read as zero, and one that reads as one.
constexpr u64 control_bits = 0x1f3f;
constexpr u64 control_ones = 0x40;
constexpr unsigned precision_shift = 8;
constexpr unsigned rounding_shift = 10;

constexpr u64 valid_control(u64 word) {
    return (word & control_bits) | control_ones;
}

// With error_pending and busy set just if some exception is raised and not masked.
constexpr u64 summarised(u64 status, u64 control) {
    const u64 summary = error_pending | busy;
    return (status & ~control & exceptions) != 0 ? status | summary : status & ~summary;
}

}  // namespace cutaway::x86::x87
