// An instruction such as `addl $1, count` is a load, an addition and a store. Unless it has a lock prefix, another
// core's store can fall between the load and the store, and is then lost (CS:APP 12.5).
//
// The CPU here runs each instruction whole. So when a core's turn ends just before such an instruction, the kernel
// does its load for it. At the core's next turn it puts those old bytes back and runs the instruction, which has the
// same effect as if the load had come before all that the other cores did in between.
#pragma once

#include <array>

#include "kernel/types.h"

namespace cutaway::os {

struct EarlyLoad {
    VirtAddr instruction;
    VirtAddr address;
    PhysAddr physical;
    u8 size = 0;
    std::array<u8, sizeof(u64)> bytes{};
};

// Both are for the thread of the running core.
void begin_early_load(Kernel& kernel, Thread& thread);
void finish_early_load(Kernel& kernel, Thread& thread);

}  // namespace cutaway::os
