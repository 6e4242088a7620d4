// Reads how a function makes its stack frame, and where in that frame DWARF puts each local variable.
//
// Locals are counted from the frame's anchor. That is the frame pointer, or the place where one would be. After the
// stack has been realigned their distance from there is no longer fixed, so the anchor is then a place below the gap.
#pragma once

#include "lenses/check/instrument/code_map.h"

namespace cutaway::check {

// Fills in the frame and the locals of an unoptimised function, or says what stands in the way.
Obstacle read_frame(CodeMap& code, Function& function);

// For any other function, finds only the space that it takes below the stack pointer.
void measure_frame(Function& function);

// How far the anchor lies above the frame's base register when this instruction starts, if that is known.
std::optional<i64> anchor_offset(const Function& function, VirtAddr address);

// What DWARF's expressions need to know of a call in progress, except for a way to read memory.
FrameState frame_state(const Function& function, VirtAddr anchor);

}  // namespace cutaway::check
