// How compiled code uses the host's registers.
#pragma once

#include <asmjit/x86.h>

#include "accelerator/context.h"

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
constexpr auto time_register = asmjit::x86::r14;  // Context::time as it will be at the end of the trace
constexpr auto data_clock_register = asmjit::x86::r15;

// The rest hold values. Those that a C++ function preserves come first.
constexpr std::array<u8, 9> value_registers = {Rbx, R12, R13, Rsi, Rdi, R8, R9, R10, R11};

constexpr std::array<u8, 13> vector_registers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};  // the rest are scratch
constexpr u16 all_vectors = (1 << vector_registers.size()) - 1;

constexpr bool survives_calls(unsigned number) {
    return number == Rbx || number >= R12;
}

// The part of the Context at this offset. A slot is such an offset.
inline Mem field(size_t offset, unsigned size = sizeof(u64)) {
    return asmjit::x86::ptr(context_register, static_cast<i32>(offset), size);
}

inline Mem saved_integer(unsigned number) {
    return field(offsetof(Context, saved_integers) + number * sizeof(u64));
}

inline Mem saved_vector(unsigned number) {
    return field(offsetof(Context, saved_vectors) + number * sizeof(Vector), sizeof(Vector));
}

// The value registers that a C++ function may change.
void save_callers_registers(Assembler& assembler);
void restore_callers_registers(Assembler& assembler);
void save_vectors(Assembler& assembler, u16 which);
void restore_vectors(Assembler& assembler, u16 which);

// Puts eight times the index of an address's entry in the soft TLB in rax, which the operands below then use.
void emit_entry_index(Assembler& assembler, const Gp& address, unsigned line_bits);

inline Mem in_entry(size_t member) {
    static_assert(sizeof(SoftTlbEntry) == 32);
    constexpr size_t after_spare = offsetof(Context, soft_tlb) + sizeof(SoftTlbEntry);
    return asmjit::x86::qword_ptr(context_register, rax, 2, static_cast<i32>(after_spare + member));
}

inline Mem entry_start(bool writes) {
    return in_entry(writes ? offsetof(SoftTlbEntry, writable_start) : offsetof(SoftTlbEntry, readable_start));
}

// Stores the data clock in the timestamps of the entry's line and page. It uses rcx.
void emit_timestamps(Assembler& assembler);

inline Gp sized(const Gp& whole, ir::Type type) {
    switch (type) {
    case ir::Type::I8: return whole.r8();
    case ir::Type::I16: return whole.r16();
    case ir::Type::I32: return whole.r32();
    default: return whole.r64();
    }
}

// Machine code on its way to a known address, so that it can reach other compiled code by short jumps.
class CodeBuffer : private asmjit::ErrorHandler {
public:
    void start(u8* destination);
    u8* finish();  // copies the code to its destination, and returns its end

    u8* here() const { return destination_ + assembler.offset(); }

    Assembler assembler;

private:
    void handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter* origin) override;

    asmjit::CodeHolder code_;
    u8* destination_ = nullptr;
};

}  // namespace cutaway::accelerator::x64
