// What a back end does: it writes the machine code of one kind of host. It adds no meaning of its own, so its code must
// do exactly what the interpreter does with the same IR.
#pragma once

#include <memory>

#include "accelerator/soft_tlb.h"
#include "accelerator/trace.h"
#include "cpu/cpu.h"

namespace cutaway::accelerator {

// What compiled code refers to by address.
struct Surroundings {
    Context& context;
    const CodeShape& shape;
    SoftTlb& soft_tlb;
    Arena& arena;  // for safepoints, links and the like
    size_t& exit_counts_used;
    const AcceleratorOptions& options;
};

// Why compiled code came back. With neither of these, it left for the address in rip.
struct Departure {
    const Safepoint* safepoint = nullptr;  // the host's registers are saved in the Context
    Link* link = nullptr;                  // it has no trace yet, or the time was up
};

class Backend {
public:
    virtual ~Backend() = default;

    // Makes ready for code that uses the FlatWindow at this address. Returns false if the host cannot.
    virtual bool reach(u8* flat_window) = 0;

    // Fills in the trace's entries, exits and accesses.
    virtual void compile(LiftedTrace& lifted, Trace& trace) = 0;
    virtual size_t code_size() const = 0;
    virtual void clear() = 0;

    // Nothing if the host cannot run code for a guest in this state.
    virtual std::optional<Departure> enter(const Trace& trace) = 0;

    virtual void aim(const Link& link, const u8* target) = 0;
};

// The folder for the host's processor defines this.
std::unique_ptr<Backend> make_backend(const Surroundings& surroundings);

}  // namespace cutaway::accelerator
