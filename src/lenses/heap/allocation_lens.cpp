#include "lenses/heap/allocation_lens.h"

namespace cutaway {

void AllocationLens::on_breakpoint(VirtAddr /*address*/) {
    const ThreadView thread = view_thread(inspector_.kernel(), thread_);
    if (thread.process != first_pid) return;
    if (const auto allocation = tracker_.finish_call(thread)) sink_.on_allocation(*allocation);
    if (const auto release = tracker_.begin_call(thread)) sink_.on_allocation(*release);
    update_breakpoints();
}

void AllocationLens::on_exec(Pid process) {
    if (process != first_pid) return;
    tracker_ = AllocationTracker(inspector_);
    sink_.start_afresh();
    hook_new_code();
}

// The search waits for the end of the system call, when the address space is whole again.
void AllocationLens::on_map(const MappingEvent& mapping) {
    has_new_code_ |=
        mapping.process == first_pid && code_origin(inspector_.kernel(), first_pid, mapping.start).file != 0;
}

void AllocationLens::on_system_call_result(const SystemCallEvent& call, SystemCallResult /*result*/) {
    if (has_new_code_ && call.process == first_pid) hook_new_code();
}

void AllocationLens::hook_new_code() {
    has_new_code_ = false;
    tracker_.hooks().search(first_pid);
    update_breakpoints();
}

void AllocationLens::update_breakpoints() {
    FunctionHooks& hooks = tracker_.hooks();
    if (hooks.take_change()) engine_.set_breakpoints(this, {hooks.addresses().begin(), hooks.addresses().end()});
}

}  // namespace cutaway
