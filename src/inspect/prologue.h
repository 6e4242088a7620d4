// Hand-written assembly seldom has unwinding tables, and often no frame pointer. Its frame is found by reading the
// function from its start, and counting what it has put on the stack.
#pragma once

#include "inspect/inspector.h"

namespace cutaway {

// Nothing if the function has set up a frame pointer, or moves the stack pointer by an amount that is not constant.
std::optional<Unwound> unwind_by_reading_code(const CodePlace& place, const DwarfNumbering& numbering,
                                              const FrameRegisters& registers, const WordReader& read);

}  // namespace cutaway
