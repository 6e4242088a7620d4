// Booting, and the kinds of step that step.cpp takes. Each needs an Attachment.
#pragma once

#include "kernel/step.h"
#include "kernel/types.h"

namespace cutaway::os {

// Builds the file tree and loads the first process, or throws an Error.
void boot(Kernel& kernel, const KernelOptions& options, const Launch& launch);

// For a thread that is ready.
NextStep next_step_of(const Kernel& kernel, const Thread& thread);

// Each of these may end the thread. The last turns what stopped the CPU into a pending system call, a repaired page
// or a signal.
void perform_system_call(Kernel& kernel, Thread& thread);
void deliver_signal(Kernel& kernel, Thread& thread);
void handle_trap(Kernel& kernel, Thread& thread, const Stop& stop);

}  // namespace cutaway::os
