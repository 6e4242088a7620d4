// What the SSE floating-point instructions compute.
#pragma once

#include "cpu/ir/vector_ops.h"

namespace cutaway::floats {

// Runs a Float op under the modes of `mxcsr`. An integer is the low half of a vector. If an unmasked exception is
// among those raised, the instruction traps, and the value means nothing.
struct SseResult {
    Vector value;
    u32 exceptions = 0;
};
SseResult compute(const ir::Op& op, Vector a, Vector b, u32 mxcsr);

}  // namespace cutaway::floats
