// Calls that may as well be made at once (Lipton's left movers, from "Reduction: A Method of Proving Properties of
// Parallel Programs").
//
// Suppose that a thread is about to unlock a mutex. Whatever the others could do before that, they can also do after
// it: all that they could have done with the mutex is to wait for it. So the search need not try them first. The same
// holds of raising a semaphore from zero, of starting a thread, of ending one, and of joining one that has ended.
// A critical section then costs the search one choice, and a thread's start and end cost none. Most calls on pipes and
// sockets are of this kind too; stream_order.h says which.
//
// Two things must be made up for.
//
// Races. An early call ends the thread's footprint before any other thread could meet it. So that footprint is kept,
// as if the call had not been made yet, until some choice of the search depends on the call: a choice of the same
// thread, of a thread that it has started, or of one that takes the mutex or reads the bytes.
//
// Watchers. pthread_mutex_trylock can tell whether the mutex is still held. So if a thread touches what an early call
// wrote, other than to wait for it, the search learns that this call needs a choice after all. So it does if a second
// thread writes to the same pipe, or if the writer might have been killed first.
#pragma once

#include "explore/conflicts.h"
#include "explore/finished_move.h"

namespace cutaway::explore {

// Whether nothing but their own calls can disturb the threads of this one's process as they wait and synchronise.
bool are_calls_undisturbed(const State& state, const Knowledge& knowledge, Pid thread);

// Whether the call shows that it matters just when another thread has begun to wait.
bool disturbs_waiters(const State& state, const Knowledge& knowledge, Host& host, Pid thread, const LibraryCall& call);

bool can_be_early(const State& state, const Knowledge& knowledge, Host& host, Pid thread, const LibraryCall& call);

bool can_be_early(const State& state, const Knowledge& knowledge, Pid thread, const os::StreamUse& use);

// Whether a thread of the process has made an early call of the thread library that some other has yet to follow.
bool has_early_library_call(const State& state, Pid process);

// Whether the call's place among other threads' calls decides which numbers their descriptors get.
bool contends_for_descriptors(const State& state, const os::StreamUse& use);

// A join fails at once if its thread is detached, so then it is wrong to take it for a wait.
bool is_failed_join(const FinishedMove& move);

void update_kept_footprints(State& state, const FinishedMove& move, ConflictFinder& conflicts, Knowledge& learned);

// For a move of the clock, whose alarms may send signals.
void note_disturbances(const State& state, const std::vector<Pid>& disturbed, Knowledge& learned);

}  // namespace cutaway::explore
