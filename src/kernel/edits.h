// The changes that a debugger or a test driver can make to a kernel, between two of its steps.
#pragma once

#include "kernel/inspect.h"

namespace cutaway::edits {

// It is applied to a kernel that has an Attachment.
using Edit = std::function<void(Kernel&)>;

Edit set_registers(Pid thread, const CpuState& registers);

// Code and other private read-only pages can be written too.
bool can_write(const Kernel& kernel, Pid process, VirtAddr address, u64 size);
Edit write_memory(Pid process, VirtAddr address, std::string bytes);

Edit send_signal(Pid thread, int signal);
Edit discard_signal(Pid thread, int signal);

// To run a function in a thread that is inside a system call, a debugger takes the thread out of the call, and later
// puts it back. The second makes the call that the registers describe, from the beginning.
Edit leave_system_call(Pid thread);
Edit enter_system_call(Pid thread);

// These two act at once, for a driver that keeps no history. The second writes as a system call would, and stops at
// the first page that the process itself could not write.
CpuState& registers(Kernel& kernel, Pid thread);
void store(Kernel& kernel, Host& host, Pid process, VirtAddr address, std::string_view bytes);

}  // namespace cutaway::edits
