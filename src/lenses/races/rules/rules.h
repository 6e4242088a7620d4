// What each thing that the guest does means to the model. All these work on the watcher's selected thread.
#pragma once

#include "lenses/races/watcher.h"

namespace cutaway::races {

// What a call gave back. Nothing if it was left by longjmp, an exception or a cancellation.
using CallResult = std::optional<u64>;

// accesses.cpp

void access_by_instruction(Watcher& watcher, const Probe& probe, VirtAddr address);
void access_by_routine(Watcher& watcher, Place place, const MemoryUse& use);
void follow_mark(Watcher& watcher, const Probe& probe);
void forget_memory(Process& process, VirtAddr start, u64 size);

// calls.cpp

void push_frame(Watcher& watcher, VirtAddr return_slot, SiteId call);
void abandon_frames_below(Watcher& watcher, VirtAddr address);
void prepare_call(Watcher& watcher, VirtAddr return_slot, SiteId call);
void prepare_return(Watcher& watcher, VirtAddr return_slot);
void enter_function(Watcher& watcher, SiteId entry);
void await_return(Watcher& watcher, PendingCall call);  // of the innermost call
const Function& calling_function(const Watcher& watcher);

// For a thread that was not watched until now.
void adopt_calls(Watcher& watcher);

// pthreads.cpp

void enter_sync_function(Watcher& watcher, const SyncFunction& function, Place place);
void leave_sync_function(Watcher& watcher, const PendingCall& call, CallResult result);
bool has_succeeded(const SyncFunction& function, CallResult result);
u64 arrive_at(Watcher& watcher, Barrier& barrier);  // gives the round
void depart_from(Watcher& watcher, Barrier& barrier, u64 round);
void hand_over_to_joiners(Watcher& watcher, VirtAddr handle);

// openmp.cpp

void enter_openmp_function(Watcher& watcher, const SyncFunction& function);
void leave_openmp_function(Watcher& watcher, const PendingCall& call, CallResult result);
void open_team(Watcher& watcher, const SyncFunction& parallel, VirtAddr function, VirtAddr data);
void enter_callback(Watcher& watcher, VirtAddr target);
void leave_callback(Watcher& watcher, const PendingCall& call);

// library.cpp

void enter_allocator(Watcher& watcher, const AllocatorFunction& function, Place place);
void leave_allocator(Watcher& watcher, const PendingCall& call, u64 result);
void enter_io_function(Watcher& watcher, const IoFunction& function, Place place);
void leave_io_function(Watcher& watcher, const PendingCall& call, u64 result);

// contract_calls.cpp

// What the C library keeps between calls is given addresses from here on, at which nothing else can be.
constexpr VirtAddr hidden_states(64);

void enter_contract(Watcher& watcher, const Contract& contract, Place place);
void leave_contract(Watcher& watcher, const PendingCall& call, u64 result);

// string_routines.cpp

void enter_string_routine(Watcher& watcher, const StringRoutine& routine, Place place);

// channels.cpp

void begin_system_call(Watcher& watcher, const SystemCallEvent& call);
void end_system_call(Watcher& watcher, const SystemCallEvent& call, SystemCallResult result);
void access_by_kernel(Watcher& watcher, const MemoryUse& use);
void receive_signal(Watcher& watcher);

// unmarked_atomics.cpp

// Whether an ordinary load of a variable that is also used atomically is known to be no atomic operation.
bool is_plain_load(Watcher& watcher, SiteId site, const MemoryUse& use);
bool were_both_atomic(Watcher& watcher, const Race& race, SiteId earlier, SiteId later);

// library_races.cpp

bool is_race_of_library(Watcher& watcher, const Race& race, SiteId earlier, SiteId later);

// verdicts.cpp

// Reports the conflict if it is a new race. Returns whether both accesses were atomic after all.
bool judge_conflict(Watcher& watcher, Place place, const MemoryUse& use, const Conflict& conflict);
void report_cycle(Watcher& watcher, const std::vector<LockEdge>& cycle);

// stories.cpp

// The selected thread, at this instruction.
ThreadView view_at(const Watcher& watcher, SiteId site);
Backtrace name_place(Watcher& watcher, Place place);
Diagnostic tell_race(Watcher& watcher, const ThreadView& thread, const Race& race);
Diagnostic tell_cycle(Watcher& watcher, const std::vector<LockEdge>& cycle);

}  // namespace cutaway::races
