// What the race detector finds, and what it may ask of its user.
#pragma once

#include "inspect/backtrace.h"
#include "inspect/variable_names.h"
#include "lenses/races/model/stamp.h"
#include "report/diagnostic.h"

namespace cutaway::races {

struct RacingAccess {
    Pid thread{};
    MemoryUse use;  // of the earlier one, only a part may be known
    bool frees = false;
    std::vector<Activation> stack;               // innermost first
    std::optional<std::vector<VirtAddr>> locks;  // that its thread held; nothing if that was too long ago
};

struct Race {
    size_t number = 0;  // among those of the run, from 0
    Pid process{};
    VirtAddr address;  // of the first byte that both use
    NamedVariable variable;
    RacingAccess earlier;
    RacingAccess later;
    u64 time = 0;  // the hardware's counter, at the later access
    u64 step = 0;  // how many the machine had taken by then; see kernel/step.h
    Diagnostic diagnostic;
};

struct HeapBlock {
    VirtAddr start;
    u64 size = 0;
    Backtrace allocation;
};

// For a user of the lens that follows the heap already. Only the first question is always about the running thread: a
// race can also show in a system call, which the kernel may finish for a thread that does not have the CPU.
class RaceClient {
public:
    virtual ~RaceClient() = default;

    virtual std::optional<u64> size_of_block(VirtAddr start) = 0;
    virtual std::optional<HeapBlock> block_holding(Pid thread, VirtAddr address) = 0;

    // Is asked once for each pair of stacks, before the race has a diagnostic.
    virtual bool excuses(const Race& race) = 0;
    virtual void on_race(const Race& race) = 0;
};

}  // namespace cutaway::races
