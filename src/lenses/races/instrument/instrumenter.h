// Adds the detector's work to the guest's IR. The common case of an access, a call and a return is done in line, with
// what the Workbench holds. Everything else calls out to a Probe.
#pragma once

#include <set>

#include "cpu/rewriter.h"
#include "inspect/call_stack.h"
#include "lenses/races/instrument/call_tree.h"
#include "lenses/races/instrument/code_table.h"
#include "lenses/races/model/layer_cache.h"

namespace cutaway::races {

struct CallFrame {
    // Added to the slot of a frame whose return is to be seen. No return address then seems to match it.
    static constexpr u64 watched = 1;

    u64 slot = ~u64{0};
    Stamp callers_context = 0;

    VirtAddr return_slot() const { return VirtAddr(slot & ~watched); }
};

using CallStack = ShadowCallStack<CallFrame>;

// All that instrumented code uses of the running thread. A switch of threads replaces the first four members.
struct Workbench {
    Stamp epoch = 0;
    Stamp context = 0;
    const LayerCache::Entry* layers = nullptr;
    CallStack::Cursor calls{};
    CallTree::Steps recent_calls;
};

class Watcher;

// A point at which instrumented code may call out, with all that is known of it beforehand.
struct Probe {
    // Each is listed with the number that it is called with.
    enum class Event : u8 {
        Read,            // the address
        Write,           // likewise
        LockedWrite,     // likewise
        FailedExchange,  // likewise, for a compare-and-exchange that found another value
        Mark,            // nothing; see atomic_marks.h
        Entry,           // nothing; it is the first instruction of a hooked function
        Call,            // the stack pointer
        Callback,        // the target of an indirect call by OpenMP's runtime
        Return,          // where the return address was
        LongJump,        // the new stack pointer
    };

    Watcher* watcher = nullptr;
    Event event = Event::Read;
    SiteId site{};
    u8 size = 0;
    u8 mark_kind = 0;
    Register mark_address = Rax;
    Register mark_order = Rax;

    auto operator<=>(const Probe&) const = default;
};

// It is given the time, the number and the Probe, and may read the general registers.
extern const ir::Helper probe_helper;

class Instrumenter : public Rewriter {
public:
    explicit Instrumenter(Watcher& watcher) : watcher_(watcher) {}

    ir::Region rewrite(const ir::Region& region, std::span<const CodeOrigin> origins, CpuMode mode) override;

private:
    Watcher& watcher_;
    std::set<Probe> probes_;
};

}  // namespace cutaway::races
