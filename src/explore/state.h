// One point of the search: a machine, what it has printed, and what the search knows of its threads.
#pragma once

#include <map>

#include "explore/footprint.h"
#include "kernel/digest.h"
#include "kernel/step.h"
#include "machine/machine.h"

namespace cutaway::explore {

// The standard output so far. Copies share all but its end.
class Printed {
public:
    void append(std::string_view bytes);
    std::string text() const;
    u64 size() const { return size_; }
    u64 digest() const { return digest_; }  // of the bytes, however they were cut into writes

private:
    std::vector<std::shared_ptr<const std::string>> chunks_;
    std::string end_;
    u64 size_ = 0;
    u64 digest_ = 0;
};

struct RunningHandler {
    int signal = 0;
    VirtAddr frame;
    Footprint interrupted;
};

struct ThreadNotes {
    Footprint footprint;
    std::vector<RunningHandler> handlers;  // innermost last
    bool is_at_choice = false;             // otherwise its next steps are local, and nobody can notice them
    bool gives_way = false;                // it spins, yields, or has run for long
    u8 long_runs = 0;                      // in a row
};

struct State {
    Machine machine;
    Printed printed;
    std::map<Pid, ThreadNotes> notes;
    std::vector<DeadStack> retired_stacks;  // of threads that have ended
    bool is_past_prefix = false;            // see prefix.cpp

    KernelDigest digest;  // kept by fingerprint()

    const Kernel& kernel() const { return machine.kernel(); }
    bool has_ended() const { return thread_count(kernel()) == 0; }
};

// A transition of the search: one thread does one thing that others can notice, and then runs on up to the next.
using Move = os::Choice;

// Two states with the same fingerprint have the same futures. `state` was copied from `before`, and `move` was then
// made in it.
u64 fingerprint(State& state, const State& before, Move move);

// The move of a thread that is not yet at a choice, if any. It commutes with all others, so no other need be tried.
std::optional<Move> local_move(const State& state);

// The moves of all ready threads. The clock's move is not among them.
std::vector<Move> moves_of_threads(const State& state, Host& host);

}  // namespace cutaway::explore
