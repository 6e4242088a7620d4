// The instructions that order a thread's accesses to memory, as other cores see them.
#pragma once

#include "cpu/x86/decoder.h"

namespace cutaway::x86 {

// It reads and writes memory in one indivisible step.
bool is_locked(const Instruction& instruction);

// It waits until the thread's earlier stores have reached memory.
bool is_fence(const Instruction& instruction);

}  // namespace cutaway::x86
