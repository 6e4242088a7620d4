// One point of the search: a machine, what it has printed, and what the search knows of its threads.
#pragma once

#include <map>

#include "explore/footprint.h"
#include "explore/knowledge.h"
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

// A store that no fence has followed yet; see store_order.h.
struct UnfencedStore {
    VirtAddr site;
    u64 word = 0;  // these two as in WordAccess
    u8 bytes = 0;

    bool operator==(const UnfencedStore&) const = default;
};

// A call that was made early: one of the thread library, or else one on a stream. See early_calls.h.
struct EarlyCall {
    Pid process{};
    std::optional<LibraryCall> call;
    os::StreamUse use;
    StreamCall watched_as;  // an exit, for one, has a use for each stream that it closes
    Footprint accesses;     // only the writes, for the thread library

    bool is_on_stream() const { return !call; }
};

// The footprint that a thread had when it made an early call.
struct KeptFootprint {
    Pid process{};
    Pid thread{};
    Footprint footprint;
    std::vector<Pid> followers;    // the threads whose next steps happen after it, its own thread included
    std::vector<EarlyCall> calls;  // its own, and then those that the followers have made since

    bool is_librarys() const { return !calls.front().is_on_stream(); }
};

struct Twin {
    Pid thread{};
    VirtAddr handle;  // its pthread_t
    bool is_fresh = true;
    bool is_joined = false;
};

// The threads of a process that were started on the same function with the same argument; see twins.h.
struct Twins {
    Pid process{};
    VirtAddr function;
    u64 argument = 0;
    std::vector<Twin> members;  // oldest first
    Pid joiner{};
};

struct ThreadNotes {
    Footprint footprint;
    std::vector<UnfencedStore> unfenced;
    std::vector<RunningHandler> handlers;  // innermost last
    bool is_at_choice = false;             // otherwise its next steps are local, and nobody can notice them
    bool gives_way = false;                // it spins, yields, or has run for long
    u8 long_runs = 0;                      // in a row
};

struct State {
    Machine machine;
    Printed printed;
    std::map<Pid, ThreadNotes> notes;
    std::vector<KeptFootprint> kept;
    std::vector<Twins> twins;
    std::vector<DeadStack> retired_stacks;  // of threads that have ended
    bool is_past_prefix = false;            // see prefix.cpp

    KernelDigest digest;  // kept by fingerprint()

    const Kernel& kernel() const { return machine.kernel(); }
    bool has_ended() const { return thread_count(kernel()) == 0; }
};

// A transition of the search: one thread does one thing that others can notice, and then runs on up to the next.
// Or the clock takes a step, or a buffered store drains along with those behind it that are not contended.
using Move = os::Choice;

inline bool is_clocks(const Move& move) {
    return !os::exists(move.thread) && !os::exists(move.drains);
}

// Two states with the same fingerprint have the same futures. `state` was copied from `before`, and `move` was then
// made in it.
u64 fingerprint(State& state, const State& before, Move move, const Knowledge& knowledge);

}  // namespace cutaway::explore
