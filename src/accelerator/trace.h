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
    u16 size = 0;
    u16 before = 0;
    bool writes = false;
    bool leader_writes = false;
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

struct GroupMember {
    Costs* costs;
    i16 distance;  // from the leader's address
    u8 size;
    ir::AccessKind kind;
};

// With caches, the safepoint of a group lists its accesses.
struct GroupSafepoint : Safepoint {
    std::span<const GroupMember> members;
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
    bool is_too_bold = false;
    u32 failed_checks = 0;  // for its groups of accesses, since its counts were last credited
    bool is_loop = false;
    bool is_withdrawn = false;

    // How often it has run since its counts were last credited.
    u64 times_run() const {
        u64 times = 0;
        for (const SideExit& exit : exits) {
            times += *exit.times;
        }
        return times;
    }

    // A bold trace is withdrawn if that happens in more than one run of so many.
    void note_failed_check() {
        constexpr u64 rarely = 32;
        if (++failed_checks % rarely == 0 && is_bold) is_too_bold = failed_checks * rarely > times_run();
    }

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
