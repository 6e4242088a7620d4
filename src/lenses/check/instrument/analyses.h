// What the checker learns of a function from its code and its debug information, before the function runs.
#pragma once

#include "lenses/check/instrument/code_map.h"

namespace cutaway::check {

// function_kinds.cpp

FileFacts examine_file(Binary& binary);

// For a function that has only its file, symbol and place filled in.
void classify(CodeMap& code, Function& function);

// frames.cpp

// Fills in the frame and the locals of an unoptimised function, or says what stands in the way.
Obstacle read_frame(CodeMap& code, Function& function);

// For any other function, finds only the space that it takes below the stack pointer.
void measure_frame(Function& function);

// How far the anchor lies above the frame's base register when this instruction starts, if that is known.
std::optional<i64> anchor_offset(const Function& function, VirtAddr address);

// What DWARF's expressions need to know of a call in progress, except for a way to read memory.
FrameState frame_state(const Function& function, VirtAddr anchor);

// pointer_sources.cpp

// For an unoptimised function whose frame has been read.
void find_pointer_sources(CodeMap& code, Function& function);

// constant_indexes.cpp

// An instruction that reads or writes at a fixed place.
struct FixedAccess {
    LinkAddr instruction;
    bool is_global = false;
    i64 place = 0;  // a link address, or an offset from the frame's anchor
    bool writes = false;
};

// The array that the instruction's statement copies into, or indexes beyond its end, if that is where it goes.
std::optional<PointerSource> array_overrun_by(CodeMap& code, const Function& function, const FixedAccess& access);

}  // namespace cutaway::check
