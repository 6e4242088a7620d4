#include "lenses/check/instrument/x87_stack.h"

#include <algorithm>

#include "cpu/x86/x87_unit.h"

namespace cutaway::check {
namespace {

using ir::Value;
using x86::X87Instruction;
using enum ir::Type;

// "Other" is st(i), or the operand in memory.
enum class Effect : u8 {
    Nothing,
    PushOther,
    PushConstant,
    PushSecondResult,
    CopyToOther,
    MoveIf,
    Exchange,
    CombineIntoTop,
    CombineIntoOther,
    CombineIntoNext,
    CompareIntoFlags,
    Store,
};

// A range of ModRM bytes of one opcode.
struct Row {
    u8 opcode = 0;
    u8 first = 0;
    u8 last = 0;
    Effect effect = Effect::Nothing;
    u8 pops = 0;
};

// The first row that fits counts.
constexpr auto register_forms = std::to_array<Row>({
    {0xd8, 0xd0, 0xd7, Effect::Nothing},              // fcom
    {0xd8, 0xd8, 0xdf, Effect::Nothing, 1},           // fcomp
    {0xd8, 0xc0, 0xff, Effect::CombineIntoTop},       // fadd and its kin
    {0xd9, 0xc0, 0xc7, Effect::PushOther},            // fld
    {0xd9, 0xc8, 0xcf, Effect::Exchange},             // fxch
    {0xd9, 0xe8, 0xee, Effect::PushConstant},         // fld1 to fldz
    {0xd9, 0xf1, 0xf1, Effect::CombineIntoNext, 1},   // fyl2x
    {0xd9, 0xf2, 0xf2, Effect::PushSecondResult},     // fptan
    {0xd9, 0xf3, 0xf3, Effect::CombineIntoNext, 1},   // fpatan
    {0xd9, 0xf4, 0xf4, Effect::PushSecondResult},     // fxtract
    {0xd9, 0xf9, 0xf9, Effect::CombineIntoNext, 1},   // fyl2xp1
    {0xd9, 0xfb, 0xfb, Effect::PushSecondResult},     // fsincos
    {0xda, 0xc0, 0xdf, Effect::MoveIf},               // fcmov
    {0xda, 0xe9, 0xe9, Effect::Nothing, 2},           // fucompp
    {0xdb, 0xe8, 0xf7, Effect::CompareIntoFlags},     // fucomi, fcomi
    {0xdc, 0xc0, 0xff, Effect::CombineIntoOther},     // fadd and its kin
    {0xdd, 0xd0, 0xd7, Effect::CopyToOther},          // fst
    {0xdd, 0xd8, 0xdf, Effect::CopyToOther, 1},       // fstp
    {0xdd, 0xe8, 0xef, Effect::Nothing, 1},           // fucomp
    {0xde, 0xd9, 0xd9, Effect::Nothing, 2},           // fcompp
    {0xde, 0xc0, 0xff, Effect::CombineIntoOther, 1},  // faddp and its kin
    {0xdf, 0xc0, 0xc7, Effect::Nothing, 1},           // ffreep
    {0xdf, 0xe8, 0xf7, Effect::CompareIntoFlags, 1},  // fucomip, fcomip
});

// The lifter pops after a store with an instruction of its own.
Row classify(X87Instruction instruction) {
    if (instruction.operand_size == 0) {
        const auto* row = std::ranges::find_if(register_forms, [&](const Row& form) {
            return form.opcode == instruction.opcode && form.first <= instruction.modrm &&
                   instruction.modrm <= form.last;
        });
        return row != register_forms.end() ? *row : Row{};
    }
    const bool is_control_or_status =
        instruction.operand_size == 2 && (instruction.opcode == 0xd9 || instruction.opcode == 0xdd);
    if (is_control_or_status) return {};
    if (instruction.opcode % 2 != 0) return {.effect = instruction.stores ? Effect::Store : Effect::PushOther};
    constexpr u8 compare = 2 << 3;
    constexpr u8 compare_and_pop = 3 << 3;
    if (instruction.modrm == compare_and_pop) return {.pops = 1};
    return {.effect = instruction.modrm == compare ? Effect::Nothing : Effect::CombineIntoTop};
}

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
    static constexpr ir::Slot slot = ir::slot::lens(word::undefined_x87);
    static constexpr u64 all_registers = 0xff;

    ir::Builder& ir_;
    Value bits_;
};

}  // namespace

bool runs_x87_instruction(const Rewriting& rewriting, const ir::Op& call) {
    constexpr u64 opcode_bits = 0xf8;
    constexpr u64 first_opcode = 0xd8;
    return call.helper().first == ir::slot::x87 && (rewriting.known(call.a).value_or(0) & opcode_bits) == first_opcode;
}

Value follow_x87_instruction(Rewriting& rewriting, const ir::Op& call, Value operand) {
    ir::Builder& ir = rewriting.ir;
    const auto instruction = std::bit_cast<X87Instruction>(static_cast<u32>(rewriting.op(call.a).constant));
    const Row row = classify(instruction);
    const unsigned index = instruction.modrm % 8;
    Stack stack(ir);
    const Value top = stack.at(0);
    const Value other = instruction.operand_size == 0
                            ? stack.at(index)
                            : ir.compare(ir::Condition::NotEqual, I64, rewriting.zero_if_none(operand), 0);
    Value result = Value::None;
    switch (row.effect) {
    case Effect::Nothing: break;
    case Effect::PushOther: stack.push(other); break;
    case Effect::PushConstant: stack.push(ir.constant(0)); break;
    case Effect::PushSecondResult: stack.push(top); break;
    case Effect::CopyToOther: stack.set(index, top); break;
    case Effect::MoveIf: stack.set(0, ir.bit_and(I32, top, other)); break;
    case Effect::Exchange:
        stack.set(0, other);
        stack.set(index, top);
        break;
    case Effect::CombineIntoTop: stack.spoil(0, other); break;
    case Effect::CombineIntoOther: stack.spoil(index, top); break;
    case Effect::CombineIntoNext: stack.spoil(1, top); break;
    case Effect::CompareIntoFlags: result = ir.subtract(I32, 0, ir.bit_or(I32, top, other)); break;
    case Effect::Store: result = ir.subtract(I64, 0, top); break;
    }
    stack.pop_and_save(row.pops);
    return result;
}

}  // namespace cutaway::check
