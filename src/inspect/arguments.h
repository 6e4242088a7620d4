// The calling conventions, seen from a function's first instruction. x86-64 passes the first six integers and pointers
// in registers, and IA32 passes all of them on the stack, just above the return address (CS:APP, section 3.7).
#pragma once

#include <optional>

#include "inspect/inspector.h"

namespace cutaway {

struct ArgumentPlace {
    std::optional<Register> in_register;
    VirtAddr on_stack;  // otherwise
};

// Arguments are counted from 0, and all those up to `index` must be integers or pointers of at most a word.
ArgumentPlace place_of_argument(const CpuState& cpu, unsigned index);

// These give 0 where the stack cannot be read.
u64 read_argument(const Inspector& inspector, const ThreadView& thread, unsigned index);
VirtAddr read_return_address(const Inspector& inspector, const ThreadView& thread);

}  // namespace cutaway
