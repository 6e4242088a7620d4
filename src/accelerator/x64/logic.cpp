// Compiles control logic. The code has no jumps, since which way a signal goes changes from cycle to cycle and would be
// mispredicted. Like the hardware, it computes every input and then selects. rdi points at the wires, values under way
// are kept on a stack of registers, and rcx and rdx are for the moment.
#include <asmjit/x86.h>

#include <algorithm>

#include "accelerator/accelerator.h"
#include "base/error.h"

namespace cutaway::accelerator::x64 {
namespace {

namespace x86 = asmjit::x86;
using logic::Expression;
using Kind = Expression::Kind;
using x86::CondCode;

class LogicEmitter {
public:
    explicit LogicEmitter(asmjit::CodeHolder& code) : a_(&code) {}

    void emit(std::span<const logic::Assignment> assignments) {
        for (const logic::Assignment& assignment : assignments) {
            const Temporary value(*this);
            compute(assignment.expression, value.reg);
            if (assignment.is_narrow) a_.movzx(value.reg.r32(), value.reg.r8());
            a_.mov(wire(assignment.wire), value.reg);
        }
        a_.ret();
    }

private:
    static constexpr std::array<x86::Gpq, 6> registers = {x86::rax, x86::rsi, x86::r8, x86::r9, x86::r10, x86::r11};

    // Holds the next register of the stack. When they have all been taken, the oldest is saved and used again.
    // Neither saving nor restoring changes the flags.
    struct Temporary {
        explicit Temporary(LogicEmitter& emitter)
            : emitter(emitter), reg(registers[emitter.depth_ % registers.size()]) {
            if (emitter.depth_++ >= registers.size()) emitter.a_.push(reg);
        }
        ~Temporary() {
            if (--emitter.depth_ >= registers.size()) emitter.a_.pop(reg);
        }

        LogicEmitter& emitter;
        x86::Gpq reg;
    };

    static x86::Mem wire(i64 offset) { return x86::qword_ptr(x86::rdi, static_cast<i32>(offset)); }

    void compute(const Expression& expression, const x86::Gpq& result) {
        if (expression.kind == Kind::Constant) {
            a_.mov(result, expression.value);
        } else if (expression.kind == Kind::Wire) {
            a_.mov(result, wire(expression.value));
        } else if (expression.kind == Kind::Cases) {
            compute_cases(expression.operands, result);
        } else {
            a_.xor_(result.r32(), result.r32());
            a_.set(test(expression), result.r8());
        }
    }

    // The arms go from last to first, and each true one overwrites the result, as in a chain of multiplexers.
    void compute_cases(const std::vector<Expression>& operands, const x86::Gpq& result) {
        const auto always_holds = [](const Expression& e) { return e.kind == Kind::Constant && e.value != 0; };
        if (!always_holds(operands[operands.size() - 2])) a_.xor_(result.r32(), result.r32());
        for (size_t end = operands.size(); end > 0; end -= 2) {
            const Expression& condition = operands[end - 2];
            const Expression& value = operands[end - 1];
            if (always_holds(condition)) {
                compute(value, result);
            } else if (value.kind == Kind::Wire) {
                a_.cmov(test(condition), result, wire(value.value));
            } else {
                const Temporary candidate(*this);
                compute(value, candidate.reg);
                a_.cmov(test(condition), result, candidate.reg);
            }
        }
    }

    // Sets the host's flags, and returns the condition code that then means true.
    CondCode test(const Expression& condition) {
        const std::vector<Expression>& operands = condition.operands;
        switch (condition.kind) {
        case Kind::Not: return x86::negateCond(test(operands[0]));
        case Kind::And: return test_chain(x86::Inst::kIdAnd, operands);
        case Kind::Or: return test_chain(x86::Inst::kIdOr, operands);
        case Kind::In: return test_membership(operands);
        case Kind::Equal: return compare(operands[0], operands[1], CondCode::kEqual);
        case Kind::NotEqual: return compare(operands[0], operands[1], CondCode::kNotEqual);
        case Kind::Less: return compare(operands[0], operands[1], CondCode::kSignedLT);
        case Kind::LessOrEqual: return compare(operands[0], operands[1], CondCode::kSignedLE);
        case Kind::Greater: return compare(operands[0], operands[1], CondCode::kSignedGT);
        case Kind::GreaterOrEqual: return compare(operands[0], operands[1], CondCode::kSignedGE);
        case Kind::Constant:
        case Kind::Wire:
        case Kind::Cases: return compare(condition, Expression{}, CondCode::kNotEqual);
        case Kind::Name: break;
        }
        bug("an HCL name was not bound");
    }

    CondCode test_chain(asmjit::InstId combine, const std::vector<Expression>& operands) {
        const Temporary truth(*this);
        a_.set(test(operands[0]), truth.reg.r8());
        for (const Expression& operand : std::span(operands).subspan(1)) {
            a_.set(test(operand), x86::cl);
            a_.emit(combine, truth.reg.r8(), x86::cl);
        }
        return CondCode::kNotZero;
    }

    // Small constants, such as instruction codes, become the bits of one word, and are all tested at once.
    CondCode test_membership(const std::vector<Expression>& operands) {
        constexpr u64 unused_bit = 31;
        const auto is_small = [](const Expression& e) {
            return e.kind == Kind::Constant && static_cast<u64>(e.value) < unused_bit;
        };
        const std::span<const Expression> members = std::span(operands).subspan(1);
        const Temporary wanted(*this);
        compute(operands[0], wanted.reg);
        if (std::ranges::all_of(members, is_small)) {
            u32 bits = 0;
            for (const Expression& member : members) {
                bits |= 1U << member.value;
            }
            a_.mov(x86::ecx, unused_bit);
            a_.cmp(wanted.reg, x86::rcx);
            a_.cmovb(x86::ecx, wanted.reg.r32());
            a_.mov(x86::edx, bits);
            a_.bt(x86::edx, x86::ecx);
            return CondCode::kC;
        }
        const Temporary found(*this);
        a_.xor_(found.reg.r32(), found.reg.r32());
        for (const Expression& member : members) {
            compare_with(wanted.reg, member);
            a_.sete(x86::cl);
            a_.or_(found.reg.r8(), x86::cl);
        }
        return CondCode::kNotZero;
    }

    static bool is_immediate(const Expression& e) {
        return e.kind == Kind::Constant && e.value == static_cast<i32>(e.value);
    }

    CondCode compare(const Expression& left, const Expression& right, CondCode meaning) {
        if (left.kind == Kind::Wire && is_immediate(right)) {
            a_.cmp(wire(left.value), right.value);
            return meaning;
        }
        const Temporary value(*this);
        compute(left, value.reg);
        compare_with(value.reg, right);
        return meaning;
    }

    void compare_with(const x86::Gpq& left, const Expression& right) {
        if (right.kind == Kind::Wire) {
            a_.cmp(left, wire(right.value));
        } else if (is_immediate(right)) {
            a_.cmp(left, right.value);
        } else {
            const Temporary value(*this);
            compute(right, value.reg);
            a_.cmp(left, value.reg);
        }
    }

    x86::Assembler a_;
    size_t depth_ = 0;
};

}  // namespace
}  // namespace cutaway::accelerator::x64

cutaway::logic::Compiled cutaway::compile_logic(std::span<const logic::Assignment> assignments) {
    auto runtime = std::make_shared<asmjit::JitRuntime>();
    asmjit::CodeHolder code;
    code.init(runtime->environment());
    accelerator::x64::LogicEmitter(code).emit(assignments);
    logic::Compiled compiled{.memory = runtime};
    return runtime->add(&compiled.run, &code) == asmjit::kErrorOk ? compiled : logic::Compiled();
}
