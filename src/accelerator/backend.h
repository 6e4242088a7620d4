// What a back end does: it writes the machine code of one kind of host. It adds no meaning of its own, so its code must
// do exactly what the interpreter does with the same IR.
#pragma once

#include <deque>
#include <memory>

#include "accelerator/soft_tlb.h"
#include "accelerator/trace.h"

namespace cutaway::accelerator {

// What compiled code refers to by address.
struct Surroundings {
    Context& context;
    const CodeShape& shape;
    SoftTlb& soft_tlb;
    std::deque<Safepoint>& safepoints;
    size_t& exit_counts_used;
};

// Why compiled code came back. With neither of these, it reached an address for which it knows no code.
struct Departure {
    const Safepoint* safepoint = nullptr;  // the host's registers are saved in the Context
    u8* unlinked_jump = nullptr;           // a jump that could have gone straight to the next trace
};

class Backend {
public:
    virtual ~Backend() = default;

    // Each of these writes code from `start` on, and returns its end. The trampolines come before any trace.
    virtual u8* emit_trampolines(u8* start) = 0;
    virtual u8* emit_trace(u8* start, LiftedRegion& region, Trace& trace) = 0;

    // Nothing if the host cannot run code for a guest in this state.
    virtual std::optional<Departure> enter(const Trace& trace) = 0;

    virtual void link(u8* unlinked_jump, const u8* target) = 0;
    virtual void overwrite_with_jump(u8* entry, const u8* target) = 0;
};

// The folder for the host's processor defines this.
std::unique_ptr<Backend> make_backend(const Surroundings& surroundings);

}  // namespace cutaway::accelerator
