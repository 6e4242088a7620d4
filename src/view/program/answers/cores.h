// What the page is told of the cores, and of the threads' store buffers.
#pragma once

#include "view/program/answers/answer.h"

namespace cutaway::view::answers {

struct Core {
    std::optional<Pid> thread;  // none while it is idle
    std::string place;          // where that thread is
    bool has_turn = false;
    u64 busy_cycles = 0;
};

struct WaitingStore {
    VirtAddr address;
    std::string name;
    std::string value;
    std::string in_memory;  // which is what the other threads read
    std::string place;      // that made it
};

struct StoreBuffer {
    Pid thread{};
    std::vector<WaitingStore> stores;  // oldest first
    u64 more = 0;
};

struct Cores {
    std::vector<Core> cores;
    u64 elapsed_cycles = 0;
    u64 coherence_misses = 0;
    std::vector<StoreBuffer> buffers;  // those that hold anything
};

}  // namespace cutaway::view::answers
