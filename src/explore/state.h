// One point of the search: a machine, what it has printed, and what the search knows of its threads.
#pragma once

#include <map>

#include "explore/footprint.h"
#include "kernel/kernel.h"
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
    bool is_at_choice = false;             // otherwise it has steps to take that nobody can notice
    bool gives_way = false;                // it spins, yields, or has run for long
    u8 long_runs = 0;                      // in a row
};

// Stack that no frame uses, and that so has no bearing on what happens next.
struct DeadStack {
    Pid process{};
    VirtAddr start;
    VirtAddr end;
};

struct SpaceDigest;

struct State {
    Machine machine;
    Printed printed;
    std::map<Pid, ThreadNotes> notes;
    std::vector<DeadStack> retired_stacks;  // of threads that have ended
    bool has_opened = false;                // there has been more than one thing that could happen

    // Kept by fingerprint().
    std::map<os::SpaceId, std::shared_ptr<const SpaceDigest>> spaces;
    u64 files_digest = 0;

    const Kernel& kernel() const { return machine.kernel(); }
    bool has_ended() const { return kernel().threads.empty(); }
};

// One thread does one thing that others can notice, and then runs on up to the next.
struct Move {
    Pid thread{};  // 0 for the clock
    Pid reaps{};   // the child that its wait finds, when there are several

    bool operator==(const Move&) const = default;
};

bool is_ready(const Kernel& kernel, Pid thread);

// What lies below the thread's stack pointer. It is empty for a stack that the program made for itself.
DeadStack dead_stack_of(const Kernel& kernel, const os::Thread& thread);

// A thread that is not yet at a choice, if any. Its move commutes with all others, so no other need be tried.
std::optional<Move> unnoticed_move(const State& state);

// Those of the threads; the clock's is the caller's business.
std::vector<Move> moves_of_threads(const State& state, Host& host);

}  // namespace cutaway::explore
