// Calls that may as well be made at once (Lipton's left movers, from "Reduction: A Method of Proving Properties of
// Parallel Programs").
//
// Suppose that a thread is about to unlock a mutex. Whatever the others could do before that, they can also do after
// it: all that they could have done with the mutex is to wait for it. So the search need not try them first. The same
// holds of raising a semaphore from zero, of starting a thread, of ending one, and of joining one that has ended.
// A critical section then costs the search one choice, and a thread's start and end cost none.
//
// Two things must be made up for.
//
// Races. An early call ends the thread's footprint before any other thread could meet it. So that footprint is kept,
// as if the call had not been made yet, until some choice of the search depends on the call: a choice of the same
// thread, of a thread that it has started, or of one that takes the mutex.
//
// Watchers. pthread_mutex_trylock can tell whether the mutex is still held. So if a thread touches what an early call
// wrote, other than to wait for it, the search learns that this call needs a choice after all.
#pragma once

#include "explore/conflicts.h"
#include "explore/state.h"

namespace cutaway::explore {

// Whether nothing but their own calls can disturb the threads of this one's process as they wait and synchronise.
bool are_calls_undisturbed(const State& state, const Knowledge& knowledge, Pid thread);

// Whether the call shows that it matters just when another thread has begun to wait.
bool disturbs_waiters(const State& state, const Knowledge& knowledge, Host& host, Pid thread, const LibraryCall& call);

bool can_be_early(const State& state, const Knowledge& knowledge, Host& host, Pid thread, const LibraryCall& call);

// What a move that has just been made means to the kept footprints.
struct FinishedMove {
    Pid thread{};
    Pid process{};
    std::optional<LibraryCall> call;  // that it began with
    bool is_early = false;
    bool was_chosen = false;      // neither early nor local
    bool began_in_futex = false;  // so it goes on with a wait that an earlier move has begun
    std::vector<Pid> started;
    Footprint before;  // of the thread's previous move
    Footprint footprint;
};

// A join fails at once if its thread is detached, so then it is wrong to take it for a wait.
bool is_failed_join(const FinishedMove& move);

void update_kept_footprints(State& state, const FinishedMove& move, ConflictFinder& conflicts, Knowledge& learned);

}  // namespace cutaway::explore
