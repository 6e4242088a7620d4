// Instrumented code keeps a shadow call stack (inspect/call_stack.h), and with it the thread's context in the call
// tree. This is its slow path, which also sees the library's functions begin and end.
#include "base/bits.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

void finish_call(Watcher& watcher, const PendingCall& call, CallResult result) {
    switch (call.kind) {
    case PendingCall::Kind::Sync:
        return (call.sync->is_openmp() ? leave_openmp_function : leave_sync_function)(watcher, call, result);
    case PendingCall::Kind::Allocator: return leave_allocator(watcher, call, result.value_or(0));
    case PendingCall::Kind::Io:
        if (result) leave_io_function(watcher, call, *result);
        return;
    case PendingCall::Kind::Contract:
        if (result) leave_contract(watcher, call, *result);
        return;
    case PendingCall::Kind::TeamFunction:
    case PendingCall::Kind::Task: return leave_callback(watcher, call);
    }
}

// Ends the innermost call, but leaves its frame. After a tail call, several functions end with one frame.
void end_call(Watcher& watcher, CallResult result) {
    Thread& thread = watcher.thread();
    while (!thread.pending.empty() && thread.pending.back().depth >= thread.calls.depth()) {
        const PendingCall call = std::move(thread.pending.back());
        thread.pending.pop_back();
        finish_call(watcher, call, result);
    }
    watcher.bench.context = thread.calls.top().callers_context;
}

// These two start threads, or run code that may. So they can be under way when the watch begins, and their arguments
// are then gone. A library's inner functions have no names, but the call says what was asked for.
void adopt_pending_call(Watcher& watcher, const Activation& callee, const Activation& caller) {
    const Symbol* called = function_called_at(watcher.inspector.locate(caller.origin));
    const SyncFunction* function = called != nullptr ? find_sync_function(called->linker_name) : nullptr;
    if (function == nullptr) function = watcher.code.function_at(callee.address, callee.origin).sync;
    if (function == nullptr) return;
    if (function->action == SyncFunction::Action::Parallel) open_team(watcher, *function, {}, {});
    if (function->action == SyncFunction::Action::Once) await_return(watcher, {.sync = function});
}

}  // namespace

void push_frame(Watcher& watcher, VirtAddr return_slot, SiteId call) {
    watcher.thread().calls.push({return_slot.value, watcher.bench.context});
    watcher.bench.context = stamp_of(watcher.calls.extend(watcher.context(), call));
}

void abandon_frames_below(Watcher& watcher, VirtAddr address) {
    watcher.thread().calls.end_calls_below(address, [&](const CallFrame&) { end_call(watcher, std::nullopt); });
}

void prepare_call(Watcher& watcher, VirtAddr return_slot, SiteId call) {
    abandon_frames_below(watcher, return_slot + 1);
    watcher.thread().calls.make_room();
    watcher.calls.extend(watcher.context(), call);
}

// The instrumented code goes on to pop a frame. If no call was seen for this return, it is given one to pop.
void prepare_return(Watcher& watcher, VirtAddr return_slot) {
    abandon_frames_below(watcher, return_slot);
    CallStack& calls = watcher.thread().calls;
    if (calls.top().return_slot() != return_slot) return calls.push({return_slot.value, watcher.bench.context});
    end_call(watcher, (*watcher.registers)[Rax] & low_mask(8 * word_size_of(watcher.thread().mode)));
}

void enter_function(Watcher& watcher, SiteId entry) {
    const VirtAddr return_slot((*watcher.registers)[Rsp]);
    abandon_frames_below(watcher, return_slot);
    if (watcher.thread().calls.top().return_slot() != return_slot) push_frame(watcher, return_slot, {});

    const Function& function = *watcher.code[entry].function;
    const Place place = {watcher.context(), entry};
    if (function.contract != nullptr) enter_contract(watcher, *function.contract, place);
    if (function.allocator != nullptr) return enter_allocator(watcher, *function.allocator, place);
    if (function.string != nullptr) return enter_string_routine(watcher, *function.string, place);
    if (function.io != nullptr) return enter_io_function(watcher, *function.io, place);
    if (function.sync == nullptr) return;
    if (function.sync->is_openmp()) return enter_openmp_function(watcher, *function.sync);
    enter_sync_function(watcher, *function.sync, place);
}

void await_return(Watcher& watcher, PendingCall call) {
    Thread& thread = watcher.thread();
    call.depth = thread.calls.depth();
    thread.pending.push_back(std::move(call));
    thread.calls.top().slot |= CallFrame::watched;
}

const Function& calling_function(const Watcher& watcher) {
    return *watcher.code[watcher.calls[watcher.context()].call].function;
}

void adopt_calls(Watcher& watcher) {
    constexpr size_t deepest = 10'000;
    const ThreadView thread = view_thread(watcher.inspector.kernel(), watcher.thread().id);
    const std::vector<Activation> stack = unwind_stack(watcher.inspector, thread, deepest);
    for (size_t outer = stack.size(); outer-- > 1;) {
        const Activation& caller = stack[outer];
        const Activation& callee = stack[outer - 1];
        const VirtAddr return_slot = callee.frame_address - word_size_of(thread.registers.mode);
        push_frame(watcher, return_slot, watcher.code.site_at(caller.address, caller.origin));
        adopt_pending_call(watcher, callee, caller);
    }
}

}  // namespace cutaway::races
