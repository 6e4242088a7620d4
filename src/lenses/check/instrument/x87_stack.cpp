// The definedness of the x87 registers, which IA32 code uses for all its floats. A register is defined or not as a
// whole, so the stack's shadow is one word, whose bit i stands for st(i).
#include "cpu/x86/x87_unit.h"
#include "lenses/check/instrument/definedness.h"

namespace cutaway::check {
namespace {

using floats::X87Op;
using ir::Value;
using enum ir::Type;

// Each Value here is 1 for undefined and 0 for defined.
class Stack {
public:
    explicit Stack(ir::Builder& ir) : ir_(ir), bits_(ir.get(slot)) {}

    Value at(unsigned index) const { return ir_.bit_and(I32, ir_.shift_right(I32, bits_, index), 1); }
    void spoil(unsigned index, Value value) { bits_ = ir_.bit_or(I32, bits_, ir_.shift_left(I32, value, index)); }

    void set(unsigned index, Value value) {
        bits_ = ir_.bit_and(I32, bits_, all_registers ^ 1U << index);
        spoil(index, value);
    }

    void push(Value value) {
        bits_ = ir_.shift_left(I32, bits_, 1);
        set(0, value);
    }

    void pop_and_save(unsigned pops) {
        ir_.put(slot, ir_.shift_right(I32, bits_, pops));
        ir_.commit();
    }

private:
    static constexpr ir::Slot slot = ShadowRegisters::undefined_x87_slot;
    static constexpr u64 all_registers = 0xff;

    ir::Builder& ir_;
    Value bits_;
};

}  // namespace

bool runs_x87_instruction(const ir::Op& call) {
    return &call.helper() == &x86::x87_helper;
}

// "Other" is st(i), or the operand in memory.
Value follow_x87_instruction(Rewriting& rewriting, const ir::Op& call, Value operand) {
    ir::Builder& ir = rewriting.ir;
    const floats::X87Instruction instruction = x86::unpack_x87(rewriting.op(call.a).constant);
    const bool is_register = instruction.operand == floats::X87Operand::Register;
    const unsigned index = instruction.index;
    Stack stack(ir);
    const Value top = stack.at(0);
    const Value other =
        is_register ? stack.at(index) : ir.compare(ir::Condition::NotEqual, I64, rewriting.zero_if_none(operand), 0);
    Value result = Value::None;
    switch (instruction.operation) {
    case X87Op::Load: stack.push(other); break;
    case X87Op::LoadConstant: stack.push(ir.constant(0)); break;
    case X87Op::Store:
        if (is_register) stack.set(index, top);
        if (!is_register) result = ir.subtract(I64, 0, top);
        break;
    case X87Op::Exchange:
        stack.set(0, other);
        stack.set(index, top);
        break;
    case X87Op::MoveIf: stack.set(0, ir.bit_and(I32, top, other)); break;
    case X87Op::SineAndCosine:
    case X87Op::Tangent:
    case X87Op::Extract: stack.push(top); break;
    case X87Op::Add:
    case X87Op::Multiply:
    case X87Op::Subtract:
    case X87Op::SubtractReversed:
    case X87Op::Divide:
    case X87Op::DivideReversed:
    case X87Op::Arctangent:
    case X87Op::TimesLog2:
    case X87Op::TimesLog2OfOnePlus:
        stack.spoil(instruction.writes_other ? index : 0, instruction.writes_other ? top : other);
        break;
    case X87Op::CompareIntoFlags:
    case X87Op::CompareQuietlyIntoFlags: result = ir.subtract(I32, 0, ir.bit_or(I32, top, other)); break;
    default: break;
    }
    stack.pop_and_save(instruction.pops);
    return result;
}

}  // namespace cutaway::check
