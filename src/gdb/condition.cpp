// gdb compiles the condition of a breakpoint to the bytecode of a small stack machine, its "agent expressions".
// Running that here saves a round trip to gdb at each hit, and going backwards, a seek as well.
#include <vector>

#include "gdb/debuggee.h"

namespace cutaway::gdb {
namespace {

enum class Code : u8 {
    Add = 0x02,
    Subtract,
    Multiply,
    DivideSigned,
    DivideUnsigned,
    RemainderSigned,
    RemainderUnsigned,
    ShiftLeft,
    ShiftRightSigned,
    ShiftRightUnsigned,
    LogicalNot = 0x0e,
    And,
    Or,
    Xor,
    Not,
    Equal,
    LessSigned,
    LessUnsigned,
    SignExtend,
    Load8,
    Load16,
    Load32,
    Load64,
    JumpIf = 0x20,
    Jump,
    Constant8,
    Constant16,
    Constant32,
    Constant64,
    Register,
    End,
    Duplicate,
    Pop,
    ZeroExtend,
    Swap,
};

struct Undecided {};

u64 known(std::optional<u64> value) {
    if (!value) throw Undecided();
    return *value;
}

u64 combine(Code code, u64 left, u64 right) {
    // In 128 bits, the most negative number can be divided by -1.
    const i128 signed_left = static_cast<i64>(left);
    const i128 signed_right = static_cast<i64>(right);
    if (code >= Code::DivideSigned && code <= Code::RemainderUnsigned && right == 0) throw Undecided();
    if (code >= Code::ShiftLeft && code <= Code::ShiftRightUnsigned && right >= 64) throw Undecided();
    switch (code) {
    case Code::Add: return left + right;
    case Code::Subtract: return left - right;
    case Code::Multiply: return left * right;
    case Code::DivideSigned: return static_cast<u64>(signed_left / signed_right);
    case Code::DivideUnsigned: return left / right;
    case Code::RemainderSigned: return static_cast<u64>(signed_left % signed_right);
    case Code::RemainderUnsigned: return left % right;
    case Code::ShiftLeft: return left << right;
    case Code::ShiftRightSigned: return static_cast<u64>(signed_left >> right);
    case Code::ShiftRightUnsigned: return left >> right;
    case Code::And: return left & right;
    case Code::Or: return left | right;
    case Code::Xor: return left ^ right;
    case Code::Equal: return left == right ? 1 : 0;
    case Code::LessSigned: return signed_left < signed_right ? 1 : 0;
    case Code::LessUnsigned: return left < right ? 1 : 0;
    default: throw Undecided();
    }
}

// The four codes that start at `first` are for 1, 2, 4 and 8 bytes.
unsigned size_from(Code first, Code code) {
    return 1U << (static_cast<unsigned>(code) - static_cast<unsigned>(first));
}

class StackMachine {
public:
    StackMachine(std::string_view bytecode, const ConditionInputs& inputs) : bytecode_(bytecode), inputs_(inputs) {}

    u64 run() {
        constexpr int most_steps = 10'000;
        for (int step = 0; step < most_steps; step++) {
            const auto code = static_cast<Code>(fetch(1));
            if (code == Code::End) return pop();
            perform(code);
        }
        throw Undecided();
    }

private:
    // Operands are big-endian.
    u64 fetch(unsigned size) {
        if (next_ + size > bytecode_.size()) throw Undecided();
        u64 value = 0;
        for (; size > 0; size--) {
            value = value << 8 | static_cast<u8>(bytecode_[next_++]);
        }
        return value;
    }

    void push(u64 value) { stack_.push_back(value); }

    u64 pop() {
        if (stack_.empty()) throw Undecided();
        const u64 value = stack_.back();
        stack_.pop_back();
        return value;
    }

    void extend(bool is_signed) {
        const u64 unused_bits = 64 - fetch(1);
        const u64 raised = combine(Code::ShiftLeft, pop(), unused_bits);
        push(combine(is_signed ? Code::ShiftRightSigned : Code::ShiftRightUnsigned, raised, unused_bits));
    }

    void perform(Code code) {
        if (code >= Code::Constant8 && code <= Code::Constant64) return push(fetch(size_from(Code::Constant8, code)));
        if (code >= Code::Load8 && code <= Code::Load64) {
            return push(known(inputs_.read_memory(VirtAddr(pop()), size_from(Code::Load8, code))));
        }
        switch (code) {
        case Code::Register: return push(known(inputs_.read_register(fetch(2))));
        case Code::LogicalNot: return push(pop() == 0 ? 1 : 0);
        case Code::Not: return push(~pop());
        case Code::SignExtend: return extend(true);
        case Code::ZeroExtend: return extend(false);
        case Code::Pop: pop(); return;
        case Code::Jump:
        case Code::JumpIf: {
            const u64 target = fetch(2);
            if (code == Code::Jump || pop() != 0) next_ = target;
            return;
        }
        default: break;
        }
        const u64 top = pop();
        const u64 below = code == Code::Duplicate ? top : pop();
        if (code == Code::Duplicate || code == Code::Swap) {
            stack_.insert(stack_.end(), {top, below});
        } else {
            push(combine(code, below, top));
        }
    }

    std::string_view bytecode_;
    const ConditionInputs& inputs_;
    size_t next_ = 0;
    std::vector<u64> stack_;
};

}  // namespace

std::optional<u64> evaluate(std::string_view bytecode, const ConditionInputs& inputs) {
    try {
        return StackMachine(bytecode, inputs).run();
    } catch (const Undecided&) {
        return std::nullopt;
    }
}

}  // namespace cutaway::gdb
