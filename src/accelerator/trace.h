// What is kept about a compiled trace, so that it can make the machine exact wherever the code leaves off.
#pragma once

#include <vector>

#include "accelerator/code_shape.h"

namespace cutaway::accelerator {

constexpr size_t longest_trace = 240;  // in instructions

// A trace on its way to the back end.
struct LiftedTrace {
    ir::Region* ops = nullptr;
    std::vector<Block*> blocks;
    std::vector<BlockInstruction> instructions;
    bool is_optimized = false;
    bool is_bold = false;  // see neighbours.h
};

// Where compiled code has a value at some moment.
struct Place {
    enum class Kind : u8 { Constant, IntegerRegister, VectorRegister, Context };

    u64 where = 0;  // the constant, the register's number, or the offset
    Kind kind = Kind::Constant;
};

// A Put that the guest has done, and compiled code has not yet.
struct PendingPut {
    PendingPut(Place from, u32 slot, bool is_vector)
        : where(from.where), kind(from.kind), is_vector(is_vector), slot(slot) {}

    Place from() const { return {where, kind}; }

    u64 where;
    Place::Kind kind;
    bool is_vector;
    u32 slot;  // or the offset of a spill
};

// The bytes that an access checks, which start so far before its own address.
struct Reach {
    u16 size = 0;  // zero if an earlier access has checked them
    u16 before = 0;
    bool writes = false;
};

// How far a trace has got.
struct Progress {
    u16 instructions = 0;  // retired
    u16 accesses = 0;
};

struct Trace;

// A point at which compiled code may call C++, and be made to leave. It says where the guest's registers then are.
struct Safepoint {
    enum class Kind : u8 {
        Access,
        Group,  // the check for a group of accesses
        Pause,  // before an instruction
        Trap,
        Exit,
    };

    Costs* costs = nullptr;  // of an access
    Reach reach;
    Progress progress;
    Trace* trace = nullptr;
    const PendingPut* puts = nullptr;
    const ir::Op* op = nullptr;  // of a trap or an exit
    u16 put_count = 0;
    u16 ticks = 0;  // by which the fetch clock has moved since the trace began
    Kind kind = Kind::Pause;
};

// Compiled code counts only how often it takes each exit. Each instruction's counts follow from those.
struct SideExit {
    Progress progress;
    VirtAddr next;  // zero if it is computed
    u64* times = nullptr;

    // Where a computed jump went last. A baseline trace keeps that in the word after the exit's count.
    VirtAddr last_target() const { return VirtAddr(times[1]); }
};

// A jump to a known address of the guest. It leads back to the CodeCache, until that points it at the address's trace.
struct Link {
    VirtAddr target;
    u8* jump = nullptr;
    const u8* unlinked = nullptr;
    const CodePage* page = nullptr;  // that was last fetched from, if that is known
    VirtAddr last_byte;
    bool is_linked = false;
    Link* next = nullptr;  // of those that lead to one trace
};

struct Trace {
    // A jump from the same page, or from the same line, enters after the fetches that would change nothing.
    const u8* entry = nullptr;
    const u8* entry_from_page = nullptr;
    const u8* entry_from_line = nullptr;

    std::span<Block*> blocks;
    std::span<Costs*> accesses;  // of the instruction that makes each, if caches are modelled
    std::span<SideExit> exits;   // in order
    Link* incoming = nullptr;
    u16 length = 0;
    bool is_optimized = false;
    bool is_bold = false;
    u16 refusals = 0;  // of its groups of accesses, by the soft TLB
    bool is_loop = false;
    bool is_withdrawn = false;

    Block& head() const { return *blocks.front(); }

    BlockInstruction instruction(size_t index) const {
        auto block = blocks.begin();
        for (; index >= (*block)->size(); ++block) {
            index -= (*block)->size();
        }
        return {*block, index};
    }
};

}  // namespace cutaway::accelerator
