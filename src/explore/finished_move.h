// An outline of a move that has just been made, for the reductions that must check what they have assumed.
#pragma once

#include "explore/footprint.h"
#include "explore/thread_library.h"
#include "kernel/streams.h"

namespace cutaway::explore {

struct FinishedMove {
    Pid thread{};
    Pid process{};

    // How it began.
    bool had_choice = false;  // otherwise all its steps were local
    bool is_early = false;
    std::optional<LibraryCall> call;
    std::optional<os::StreamUse> plain_use;
    bool began_in_futex = false;  // so it goes on with a wait that an earlier move has begun

    // What it did.
    Footprint before;  // of the thread's previous move
    Footprint footprint;
    std::vector<os::StreamUse> stream_uses;
    std::vector<Pid> started;  // threads, in any process
    std::vector<Pid> reaped;
    std::vector<Pid> disturbed;  // the processes that it has signalled, ended, or given a new program
    bool watches_processes = false;
    bool knows_own_id = false;  // it has asked who it is, and not just to detach itself

    bool was_chosen() const { return had_choice && !is_early; }
};

}  // namespace cutaway::explore
