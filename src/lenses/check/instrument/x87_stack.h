// The definedness of the x87 registers, which IA32 code uses for all its floats. A register is defined or not as a
// whole, so the stack's shadow is one word, whose bit i stands for st(i).
#pragma once

#include "lenses/check/instrument/rewriting.h"

namespace cutaway::check {

bool runs_x87_instruction(const ir::Op& call);

// `operand` is the shadow of what the instruction loaded, if anything. Returns the shadow of its result.
ir::Value follow_x87_instruction(Rewriting& rewriting, const ir::Op& call, ir::Value operand);

}  // namespace cutaway::check
