// Finds the blocks that nothing points to any more, by the mark phase of a conservative garbage collector (CS:APP,
// section 9.10). Memcheck searches for leaks in the same way.
#pragma once

#include "lenses/check/checker.h"

namespace cutaway::check {

// For the selected process, as it exits.
void find_leaks(Checker& checker);

// The part of a thread's stack below `top`, which holds only what is left of calls that ended. It may be empty.
VirtAddr dead_stack_start(const std::vector<RegionView>& regions, VirtAddr top);

}  // namespace cutaway::check
