// The lifter says what each x86 instruction means, by writing it as a few simple operations of IR (ir/ir.h).
//
// One instruction of x86 can do many things (CS:APP 3.4 to 3.7). This one works out an address, loads from it, adds,
// stores the sum back, and sets six flags:
//
//     addl %eax, 8(%rdi)    -->    address = rdi + 8
//                                  old     = load 32 bits from address
//                                  sum     = old + eax
//                                  store sum to address
//                                  note that the flags come from this addition (flags.h)
//
// There are a thousand such instructions, and only some forty operations. So the interpreter, the accelerator and the
// lenses each need to know just the operations, and none of them can disagree about an instruction. A real CPU does
// much the same when it decodes instructions into micro-operations (CS:APP 5.7.1).
//
// This class knows operands and registers, and each family of instructions has a file; arithmetic.cpp is the one to
// read first. The rules of use, for a new instruction:
//
// - read() and write() treat a register, memory and an immediate alike, in both word sizes.
// - A fault must change nothing, so that the kernel can repair it and run the instruction again. Writes to
//   registers are held back until the instruction ends, which sees to that. A store must come after all else that can
//   fault.
// - An instruction that jumps calls go(). One that does not falls through to the next.
// - Something too intricate for IR calls a plain C++ function, an ir::Helper.
#pragma once

#include <bit>

#include "cpu/ir/builder.h"
#include "cpu/ir/registers.h"
#include "cpu/stop.h"
#include "cpu/x86/flags.h"
#include "cpu/x86/form.h"
#include "cpu/x86/x87_unit.h"

namespace cutaway::x86 {

using ir::Condition;
using ir::Type;
using ir::Value;
using enum ir::Type;

// Where an instruction goes next. Whoever builds the region decides whether to follow it there or to exit.
struct Flow {
    ir::ExitKind kind = ir::ExitKind::Jump;
    Value target = Value::None;     // None to fall through
    Value condition = Value::None;  // None to go always
    u64 popped = 0;                 // by a return
};

class Lifter {
public:
    explicit Lifter(CpuMode mode) : mode_(mode) {}
    void restart(CpuMode mode);  // for another region

    Flow lift(const Form& form);
    Flow lift_invalid(VirtAddr address);

    ir::Builder ir;
    Flags flags{ir};
    X87Unit x87{ir};

    // The rest is for the families. Operands are numbered as Intel writes them, with the destination first.
    const Form& form() const { return *form_; }
    ZydisMnemonic mnemonic() const { return form().mnemonic; }
    const Operand& operand(unsigned n) const { return form_->operands[n]; }
    bool is_memory(unsigned n) const { return operand(n).type == ZYDIS_OPERAND_TYPE_MEMORY; }
    bool is_immediate(unsigned n) const { return operand(n).type == ZYDIS_OPERAND_TYPE_IMMEDIATE; }
    bool is_in(unsigned n, ZydisRegisterClass kind) const { return operand(n).kind == kind; }
    unsigned register_number(unsigned n) const { return operand(n).number; }
    u8 immediate_byte(unsigned n) const { return operand(n).value; }

    static Type integer_type(unsigned bits) { return static_cast<Type>(std::countr_zero(bits / 8)); }
    Type type(unsigned n) const { return integer_type(operand(n).bits); }
    Type operand_type() const { return integer_type(form().operand_width); }
    Type address_type() const { return integer_type(form().address_width); }
    Type word_type() const { return mode_ == CpuMode::Bits64 ? I64 : I32; }

    // The condition in the low four bits of the opcode, for jcc, setcc and cmovcc.
    Value encoded_condition() { return flags.test(static_cast<Condition>(form().opcode & 0xf)); }

    // A value read from a register may have other bits above the operand's own.
    Value read(unsigned n);
    Value read_to_modify(unsigned n);
    void write(unsigned n, ir::Input value);
    Value get(Register name) { return ir.get(ir::slot::general(name)); }
    void set(Register name, Type type, ir::Input value);
    void set_high_byte(Register name, Value value);

    Value offset(unsigned n);  // as lea computes it
    Value address(unsigned n) { return with_segment(form().memory.segment, offset(n)); }
    Value with_segment(ZydisRegister segment, Value offset);
    Value displace(Value address, i64 bytes) { return ir.address(address, Value::None, 0, bytes); }

    void push(Type type, ir::Input value);
    Value pop(Type type);

    // An XMM or MMX register, an integer register, or memory. Sixteen bytes of memory must be aligned.
    enum class Alignment : u8 { Required, Any };
    Value read_vector(unsigned n, Alignment alignment = Alignment::Required);
    void write_vector(unsigned n, Value value, Alignment alignment = Alignment::Required);
    void require_alignment(Value address, Access access);
    bool uses_mmx() const { return is_in(0, ZYDIS_REGCLASS_MMX) || is_in(1, ZYDIS_REGCLASS_MMX); }
    void wait_for_x87();

    void go(const Flow& flow) { flow_ = flow; }
    void leave(ir::ExitKind kind) { go({kind, ir.constant(form().next().value)}); }
    void trap(StopReason reason);

private:
    Type vector_type(unsigned n) const;
    void hand_stack_to_mmx(u64 occupied);

    CpuMode mode_;
    const Form* form_ = nullptr;
    Flow flow_;
    Value modified_address_ = Value::None;
};

// Each lifts the current instruction if it is one of its family, and says whether it was.
bool lift_move(Lifter& x);
bool lift_arithmetic(Lifter& x);
bool lift_control(Lifter& x);
bool lift_bits(Lifter& x);
bool lift_string(Lifter& x);
bool lift_vector_move(Lifter& x);
bool lift_vector_integer(Lifter& x);
bool lift_vector_float(Lifter& x);
bool lift_x87(Lifter& x);
bool lift_system(Lifter& x);
bool lift_segment(Lifter& x);
bool lift_decimal(Lifter& x);

void pop_flags(Lifter& x);

// Ends the region, because an accelerator must see whether any exception is now unmasked.
void load_mxcsr(Lifter& x, Value bits);

// One of the four words of the answer, numbered eax, ebx, ecx, edx.
u64 cpuid(ir::Registers& registers, u64 leaf, u64 subleaf, u64 word);

}  // namespace cutaway::x86
