// Floating-point arithmetic is done by the host's own units, so that every bit and every exception flag is right.
// Outside cpu/jit/, this is the only code that needs an x86 host.
#pragma once

#include "cpu/ir/vector_ops.h"

namespace cutaway::floats {

// Runs a Float op under the rounding mode of `mxcsr`. An integer is the low half of a vector.
struct SseResult {
    Vector value;
    u32 exceptions = 0;
};
SseResult compute(const ir::Op& op, Vector a, Vector b, u32 mxcsr);

// Runs one instruction on the host's x87, on whatever its registers hold. Unless `modrm` names a register, the operand
// is at `operand`. The instruction sees the carry flag given, and this returns the low byte of the flags after it.
u8 run_x87(u8 opcode, u8 modrm, void* operand, bool carry);

// frstor and fnsave. The second leaves the unit as C++ code expects it.
void restore_x87(const u8* image);
void save_x87(u8* image);

}  // namespace cutaway::floats
