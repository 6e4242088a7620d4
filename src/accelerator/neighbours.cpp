// Pushes, pops, locals and the members of a struct come in runs: each access is a few bytes from the one before.
#include <tuple>

#include "accelerator/plan.h"

namespace cutaway::accelerator {
namespace {

using ir::Opcode;
using ir::Value;

// base + (index << shift) + displacement
struct Sum {
    Value base = Value::None;
    Value index = Value::None;
    u8 shift = 0;
    u64 displacement = 0;
};

bool is_32_bits(const ir::Op& op) {
    return op.type == ir::Type::I32 &&
           (op.code == Opcode::ZeroExtend || op.code == Opcode::Add || op.code == Opcode::Subtract);
}

// If the whole sum wraps at 32 bits, so may its parts.
Sum take_apart(const ir::Region& ops, Value address, bool wraps) {
    Sum sum{address};
    for (;;) {
        const ir::Op& op = ops[ir::index(sum.base)];
        const ir::Op& second = ops[ir::index(op.b)];
        const bool steps = (op.code == Opcode::Add || op.code == Opcode::Subtract) && second.code == Opcode::Constant;
        if (op.type != ir::Type::I64 && !(wraps && is_32_bits(op))) return sum;
        if (op.code == Opcode::Constant) return {Value::None, sum.index, sum.shift, sum.displacement + op.constant};
        if (op.code == Opcode::Address && (op.b == Value::None || sum.index == Value::None)) {
            sum.displacement += op.constant;
            if (op.b != Value::None) std::tie(sum.index, sum.shift) = std::tie(op.b, op.detail);
        } else if (steps) {
            sum.displacement += op.code == Opcode::Add ? second.constant : -second.constant;
        } else if (op.code != Opcode::ZeroExtend) {
            return sum;
        }
        sum.base = op.a;
    }
}

}  // namespace

std::optional<i64> distance_between(const ir::Region& ops, Value from, Value to) {
    const bool wraps = is_32_bits(ops[ir::index(from)]) && is_32_bits(ops[ir::index(to)]);
    const Sum first = take_apart(ops, from, wraps);
    const Sum second = take_apart(ops, to, wraps);
    if (first.base != second.base || first.index != second.index || first.shift != second.shift) return std::nullopt;
    const u64 distance = second.displacement - first.displacement;
    return wraps ? static_cast<i32>(distance) : static_cast<i64>(distance);
}

}  // namespace cutaway::accelerator
