// How compiled code uses the host's registers.
#pragma once

#include <asmjit/x86.h>

#include "accelerator/code_shape.h"

namespace cutaway::accelerator::x64 {

using Assembler = asmjit::x86::Assembler;
using asmjit::Imm;
using asmjit::Label;
using asmjit::Operand;
using asmjit::x86::CondCode;
using asmjit::x86::Gp;
using asmjit::x86::Mem;
using asmjit::x86::Xmm;
namespace Inst = asmjit::x86::Inst;

// These three hold nothing from one operation to the next.
using asmjit::x86::eax;
using asmjit::x86::ecx;
using asmjit::x86::edx;
using asmjit::x86::rax;
using asmjit::x86::rcx;
using asmjit::x86::rdx;

constexpr auto context_register = asmjit::x86::rbp;
constexpr auto fetch_clock_register = asmjit::x86::r14;
constexpr auto data_clock_register = asmjit::x86::r15;  // if caches are modelled

// Host registers, a bit for each.
struct RegisterSet {
    u16 integers = 0;
    u16 vectors = 0;
};

// The rest hold values. A C++ function may change the first kind, and preserves the second.
constexpr u16 callers_registers = 1 << Rsi | 1 << Rdi | 1 << R8 | 1 << R9 | 1 << R10 | 1 << R11;
constexpr u16 value_registers = callers_registers | 1 << Rbx | 1 << R12 | 1 << R13 | 1 << R15;
constexpr u16 all_vectors = (1 << 14) - 1;  // the last two are scratch

// The part of the Context at this offset. A slot is such an offset.
inline Mem field(size_t offset, unsigned size = sizeof(u64)) {
    return asmjit::x86::ptr(context_register, static_cast<i32>(offset) - Context::bias, size);
}

inline Mem saved_integer(unsigned number) {
    return field(offsetof(Context, saved_integers) + number * sizeof(u64));
}

inline Mem saved_vector(unsigned number) {
    return field(offsetof(Context, saved_vectors) + number * sizeof(Vector), sizeof(Vector));
}

// Those of the set that a C++ function may change.
void save_callers_registers(Assembler& assembler, RegisterSet set);
void restore_callers_registers(Assembler& assembler, RegisterSet set);

// Works out where an address's entry in the soft TLB is. The operand that it gives uses `index`.
Mem emit_entry_index(Assembler& assembler, const Gp& address, const CodeShape& shape, const Gp& index = rax);

inline Mem start_in(const Mem& entry, ir::AccessKind kind) {
    const bool writes = kind != ir::AccessKind::Read;
    return entry.cloneAdjusted(writes ? offsetof(SoftTlbEntry, writable_start)
                                      : offsetof(SoftTlbEntry, readable_start));
}

// Stores the data clock in the timestamps of the entry's line and page. It leaves the line's offset in `scratch`.
void emit_timestamps(Assembler& assembler, const Mem& entry, const Gp& scratch = rcx);

inline Gp sized(const Gp& whole, ir::Type type) {
    switch (type) {
    case ir::Type::I8: return whole.r8();
    case ir::Type::I16: return whole.r16();
    case ir::Type::I32: return whole.r32();
    default: return whole.r64();
    }
}

// A stretch of executable memory that code is written straight into. So every address is known at once, and a jump
// needs no label. All areas lie within the reach of a 32-bit distance.
class CodeArea : public Assembler, private asmjit::ErrorHandler {
public:
    void start(std::span<u8> memory);
    u8* here() const { return bufferPtr(); }

    // Each gives its own end, for aim().
    u8* jump(const u8* target) { return emit_near({0xe9}, target); }
    u8* jump_if(CondCode condition, const u8* target) {
        return emit_near({0x0f, static_cast<u8>(0x80 | static_cast<u8>(condition))}, target);
    }
    u8* call_near(const u8* target) { return emit_near({0xe8}, target); }

    void load_pointer(const Gp& destination, const void* object) { mov(destination, Imm(object)); }

private:
    u8* emit_near(std::initializer_list<u8> opcode, const u8* target);
    void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;

    asmjit::CodeHolder holder_;
};

struct CodeAreas {
    CodeArea trampolines;
    CodeArea main;
    CodeArea side;  // for side exits
    CodeArea rare;  // for slow paths
};

// A jump is known by its end, which is also what its distance is counted from.
inline void aim(u8* jump, const u8* target) {
    store(jump - sizeof(i32), static_cast<i32>(target - jump));
}

}  // namespace cutaway::accelerator::x64
