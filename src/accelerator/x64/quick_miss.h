// The commonest misses of the dTLB and the L1d, written out in the host's instructions.
//
// A program that is bound by memory spends its time in SoftTlb::access_and_fill(). This code does the same in half as
// many instructions, since it knows the machine's shape and saves few registers. It is only a short cut: whatever it
// does not handle goes to that function untouched.
#pragma once

#include "accelerator/x64/trampolines.h"

namespace cutaway::accelerator::x64 {

bool has_quick_misses(const CodeShape& shape, ir::AccessKind kind);

// Gives the code's start. It is called as the slow path for the kind of access is, and `paths` has that slow path.
u8* emit_quick_miss(CodeArea& a, const CodeShape& shape, ir::AccessKind kind, const SlowPaths& paths);

}  // namespace cutaway::accelerator::x64
