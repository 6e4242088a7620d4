// The kernel's main loop, and the steps that it is made of. A search of schedules can take those steps itself.
#pragma once

#include "kernel/types.h"

namespace cutaway::os {

// Connects a kernel to the world for a while. Everything below needs one.
class Attachment {
public:
    Attachment(Kernel& kernel, Host& host, Observer& observer);
    ~Attachment();
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;

private:
    Kernel& kernel_;
};

// Builds the file tree and loads the first process, or throws an Error.
void boot(Kernel& kernel, const KernelOptions& options, const Launch& launch);

// Takes steps in the scheduler's order.
Outcome run(Kernel& kernel, Cpu& cpu, u64 instructions);

// What a ready thread does next.
enum class Step : u8 { RunInstructions, PerformSystemCall, DeliverSignal };
Step next_step(const Kernel& kernel, const Thread& thread);

// Each of these three may end the thread. The first repairs a page fault, but leaves a system call pending.
StopReason run_instructions(Kernel& kernel, Cpu& cpu, Thread& thread, u64 budget);
void perform_system_call(Kernel& kernel, Thread& thread);
void deliver_signal(Kernel& kernel, Thread& thread);

// For when no thread is ready: waits for input or skips to the next alarm. False if neither can ever come.
bool pass_idle_time(Kernel& kernel);

// Turns what stopped the CPU into a pending system call, a repaired page or a signal.
void handle_trap(Kernel& kernel, Thread& thread, const Stop& stop);

}  // namespace cutaway::os
