// Finds lost updates in a run: a thread reads a variable, another writes it, and the first then writes it without
// having looked again. That is how `count++` goes wrong, and the moment that matters lies inside one line of source.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "kernel/events.h"

namespace cutaway::explore {

// Who made an access, with which instruction, and in which part of the run.
struct Accessor {
    Pid thread{};
    CodeOrigin origin;
    size_t turn = 0;
    int signal = 0;  // if it was in a handler that interrupted the reader
};

struct LostUpdate {
    VirtAddr address;
    Accessor reader;  // its turn is its last before the write that was lost
    Accessor writer;
};

class LostUpdates {
public:
    // For each access of the program's own code. It returns the update that this access loses, if it does.
    std::optional<LostUpdate> note(const Accessor& accessor, const CpuObserver::DataAccess& access);

    void note_pause(Pid thread, size_t turn) { threads_[thread].last_turn = turn; }
    void enter_handler(Pid thread, int signal) { threads_[thread].flows.push_back({signal}); }
    void leave_handler(Pid thread);
    void forget(Pid thread) { threads_.erase(thread); }

private:
    struct Read {
        Accessor reader;
        u64 count = 0;  // of the reader's accesses until then
        std::optional<Accessor> writer;
    };

    // A thread's own code, or a handler that has interrupted it.
    struct Flow {
        int signal = 0;
        u64 accesses = 0;
        std::unordered_map<u64, Read> reads;  // by physical address, which is the same in every process
    };

    struct Thread {
        std::vector<Flow> flows = {{}};  // innermost last
        size_t last_turn = 0;
    };

    void tell_readers(const Accessor& writer, u64 address);

    std::map<Pid, Thread> threads_;
};

}  // namespace cutaway::explore
