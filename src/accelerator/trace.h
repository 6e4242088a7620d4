// What is kept about a compiled trace, so that it can make the machine exact wherever the code leaves off.
#pragma once

#include <vector>

#include "accelerator/context.h"

namespace cutaway::accelerator {

// Where compiled code has a value at some moment.
struct Place {
    enum class Kind : u8 { Constant, IntegerRegister, VectorRegister, Context };

    u64 where = 0;  // the constant, the register's number, or the offset
    Kind kind = Kind::Constant;
};

// A Put that the guest has done, and compiled code has not yet.
struct PendingPut {
    Place from;
    ir::Slot slot = 0;
    bool is_vector = false;
};

// How far a trace has got.
struct Progress {
    u16 instructions = 0;  // retired
    u16 accesses = 0;
    VirtAddr next;  // the instruction that follows those, unless an indirect jump decides it
};

struct Trace;

// A point at which compiled code may call C++, and be made to leave. It says where the guest's registers then are.
struct Safepoint {
    enum class Kind : u8 {
        Access,
        Pause,  // before an instruction
        Trap,
        Exit,
    };

    InstructionRecord* instruction = nullptr;
    ir::Op op;
    Kind kind = Kind::Pause;
    u32 size = 0;  // of an access
    Trace* trace = nullptr;
    CodePage* second_page = nullptr;  // the instruction's, when it was compiled
    Progress progress;
    u32 first_put = 0;  // in Trace::pending_puts
    u32 put_count = 0;
};

// Compiled code counts only how often it takes each exit. Each instruction's counts follow from those.
struct SideExit {
    Progress progress;
    u64* times = nullptr;
};

struct Trace {
    u8* entry = nullptr;
    u8* refusal = nullptr;      // code that goes back to the CPU's loop without entering
    bool is_withdrawn = false;  // its entry now jumps to the refusal
    std::vector<InstructionRecord*> instructions;
    std::vector<InstructionRecord*> accesses;  // the instruction that makes each
    std::vector<SideExit> exits;
    std::vector<PendingPut> pending_puts;

    VirtAddr head() const { return instructions.front()->address; }
};

}  // namespace cutaway::accelerator
