// The rough reciprocals of rcpps and rsqrtps. They ignore mxcsr and raise nothing. The manuals promise only a relative
// error within 1.5 x 2^-12, and the makers' answers differ.
#pragma once

#include "cpu/ir/vector_ops.h"

namespace cutaway::floats {

// One lane, for an operation that is_approximate().
u32 approximate(ir::FloatOp operation, u32 single);

}  // namespace cutaway::floats
