#pragma once

#include "cpu/ir/vector_ops.h"

namespace cutaway::accelerator::x64 {

// asmjit's number for the SSE instruction that performs a Lanes or Float operation.
u32 vector_instruction(const ir::Op& op);

}  // namespace cutaway::accelerator::x64
