// What a system call may be given, and what it leaves defined. These are for the selected thread.
#pragma once

#include "lenses/check/checker.h"

namespace cutaway::check {

void begin_system_call(Checker& checker, const SystemCallEvent& call);
void check_kernel_access(Checker& checker, VirtAddr address, u64 size, Access access);
void end_system_call(Checker& checker, SystemCallResult result);

}  // namespace cutaway::check
