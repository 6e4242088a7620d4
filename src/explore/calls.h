// Which system calls another thread or process could notice, or could change the result of.
#pragma once

#include "explore/knowledge.h"
#include "kernel/kernel.h"

namespace cutaway::explore {

// Of the call that the thread is in.
std::string_view name_of_call(const os::Thread& thread);

// Of the call that the thread's next instruction makes, or that its last one has just made; otherwise empty.
std::string_view name_of_coming_call(const Kernel& kernel, Host& host, const os::Thread& thread);

// Undoes the instruction that made a call, so that a signal can still land before it.
void take_back_call(Kernel& kernel, os::Thread& thread);

// These are about the call that the thread is in.
bool is_unnoticed_call(const Kernel& kernel, Host& host, const os::Thread& thread, const Knowledge& knowledge);
bool is_watching_processes(const os::Thread& thread);

// Those that have ended, stopped or continued, in the order in which a wait finds them.
std::vector<Pid> children_with_news(const Kernel& kernel, const os::Process& parent);
bool is_about_to_wait_for_any(const Kernel& kernel, Host& host, const os::Thread& thread);

// Its mappings that another process may be writing.
std::vector<os::Region> shared_regions(const Kernel& kernel, const os::Process& process);

// Whether a handler could now start between any two of the thread's instructions.
bool is_interruptible(const Kernel& kernel, const os::Thread& thread, const Knowledge& knowledge);

bool is_system_file(std::string_view path);

}  // namespace cutaway::explore
