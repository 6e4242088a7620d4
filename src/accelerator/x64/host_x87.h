#pragma once

#include "accelerator/x64/allocator.h"

namespace cutaway::accelerator::x64 {

// Runs on each trace just before it is planned, after any lens has rewritten it.
void use_host_floats(ir::Region& trace);

// Emits a Call as an instruction of the host's x87, if it is one. Otherwise it returns false.
bool emit_host_x87(Assembler& a, Allocator& values, const ir::Region& region, const ir::Op& op, bool is_needed);

// Runs each time that compiled code returns.
void take_back_x87(ir::Registers& registers);

}  // namespace cutaway::accelerator::x64
