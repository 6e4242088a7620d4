// What the CPU tells a lens, and what a lens may ask it to watch.
#pragma once

#include <compare>
#include <vector>

#include "base/types.h"

namespace cutaway {

// Where a page of code comes from, in whatever terms the caller likes: an id for a file, and an offset in it.
struct CodeOrigin {
    u64 file = 0;
    u64 offset = 0;

    auto operator<=>(const CodeOrigin&) const = default;
};

class Rewriter;

// The events that an observer wants. Calls slow compiled code a little; the other two need the interpreter.
struct CpuInterests {
    bool calls = false;
    bool instructions = false;
    bool accesses = false;
    std::vector<Rewriter*> rewriters;  // applied in this order; they must outlive the CPU
};

// During on_call() and on_return() the Hardware's counts are up to date.
class CpuObserver {
public:
    virtual ~CpuObserver() = default;

    virtual CpuInterests interests() const { return {}; }

    // Asked when a page of the current address space is first run, so that costs can be kept by origin.
    virtual CodeOrigin origin_of(VirtAddr page) const { return {.offset = page.value}; }

    // An instruction that faults raises no events. One that retires raises on_instruction(), then on_access() for
    // each access. A read-modify-write is one access, with `modifies` set and `access` Write.
    struct DataAccess {
        VirtAddr address;
        PhysAddr physical;
        u8 size = 0;
        Access access = Access::Read;
        bool modifies = false;
    };
    virtual void on_instruction(VirtAddr /*address*/, unsigned /*length*/) {}
    virtual void on_access(const DataAccess& /*access*/) {}

    // `stack` is where the return address is, or was.
    virtual void on_call(VirtAddr /*site*/, VirtAddr /*target*/, VirtAddr /*stack*/) {}
    virtual void on_return(VirtAddr /*target*/, VirtAddr /*stack*/) {}

    // The next instruction has a breakpoint, which may be another lens's. The run ends after this event.
    virtual void on_breakpoint(VirtAddr /*address*/) {}
};

struct Watchpoint {
    VirtAddr start;
    u64 size = 0;
    bool on_read = false;
    bool on_write = true;

    bool operator==(const Watchpoint&) const = default;
};

}  // namespace cutaway
