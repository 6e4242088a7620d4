// The socket for an accelerator: something that does the interpreter's work faster, with exactly the same results.
// The one that fits it is in src/accelerator/. Nothing in cpu/ or hardware/ needs it, or knows how it works.
#pragma once

#include "cpu/interpreter/block_cache.h"
#include "cpu/interpreter/memory_port.h"

namespace cutaway {

// What is built into lifted and compiled code. When any of it changes, all code is dropped.
struct CodeAssumptions {
    HierarchyConfig hierarchy;
    std::vector<Rewriter*> rewriters;
    bool reports_calls = false;
    bool has_watchpoints = false;
    Isa isa = Isa::V3;
    u32 cores = 1;  // whose caches must be kept coherent

    bool operator==(const CodeAssumptions&) const = default;
};

class Accelerator {
public:
    virtual ~Accelerator() = default;

    // The interpreter works on these too, so that the two can take turns at any block.
    virtual interpreter::RunState& state() = 0;
    virtual interpreter::MemoryPort& memory() = 0;
    virtual x86::Decoder& decoder() = 0;

    // Comes before all that follows, and again whenever the CPU drops its blocks. Both arguments outlive the next call.
    virtual void reset(interpreter::BlockCache& blocks, const CodeAssumptions& assumptions) = 0;
    virtual bool is_full() const = 0;

    // Runs from the start of the block, as far as it can. If it returns false, the interpreter must run the block.
    virtual bool run(interpreter::Block& block, interpreter::RegionExit& exit) = 0;

    virtual void note_stale(const interpreter::CodePage& page) = 0;  // it is no longer current
    virtual void note_new_breakpoints() = 0;

    // Brings the blocks' counts and costs up to date.
    virtual void update_costs() = 0;
};

}  // namespace cutaway
