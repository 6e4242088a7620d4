// Some instructions need a 16-byte operand to start at a multiple of 16. When one does not, either the pointer is at
// fault, or a caller left the stack misaligned, and with it every local variable.
#pragma once

#include "inspect/diagnose.h"

namespace cutaway {

// Fills in the story of a diagnosis that has its access and instruction.
void explain_misalignment(Inspector& inspector, const ThreadView& thread, const std::vector<Activation>& stack,
                          Diagnostic& result);

}  // namespace cutaway
