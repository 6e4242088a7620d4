#include "accelerator/neighbours.h"

#include <ranges>
#include <tuple>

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
    bool wraps = false;  // at 32 bits
};

bool is_32_bits(const ir::Op& op) {
    return op.type == ir::Type::I32 &&
           (op.code == Opcode::ZeroExtend || op.code == Opcode::Add || op.code == Opcode::Subtract);
}

// If the whole sum wraps at 32 bits, so may its parts.
Sum take_apart(const ir::Region& ops, Value address, bool wraps) {
    Sum sum{.base = address, .wraps = wraps};
    for (;;) {
        const ir::Op& op = ops[ir::index(sum.base)];
        const ir::Op& second = ops[ir::index(op.b)];
        const bool steps = (op.code == Opcode::Add || op.code == Opcode::Subtract) && second.code == Opcode::Constant;
        if (op.type != ir::Type::I64 && !(wraps && is_32_bits(op))) return sum;
        if (op.code == Opcode::Constant)
            return {Value::None, sum.index, sum.shift, sum.displacement + op.constant, wraps};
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

std::optional<i64> distance_between(const Sum& from, const Sum& to) {
    if (from.wraps != to.wraps || from.base != to.base || from.index != to.index || from.shift != to.shift)
        return std::nullopt;
    const u64 distance = to.displacement - from.displacement;
    return to.wraps ? static_cast<i32>(distance) : static_cast<i64>(distance);
}

// The wider a group is, the more often it straddles two pages, which takes the slow way.
bool widen(Reach& reach, i64 distance, unsigned size) {
    constexpr i64 widest_gap = 128;
    constexpr i64 widest_group = 512;
    const i64 start = -i64{reach.before};
    const i64 end = start + reach.size;
    if (distance < start - widest_gap || distance > end + widest_gap) return false;
    const i64 new_start = std::min(start, distance);
    const i64 new_size = std::max(end, distance + size) - new_start;
    if (new_size > std::max<i64>(widest_group, reach.size)) return false;
    reach.before = -new_start;
    reach.size = new_size;
    return true;
}

struct Group {
    Sum sum;  // of its first access
    Reach* reach;
};

void join_group(const ir::Region& ops, const ir::Op& access, Reach& own, std::vector<Group>& groups) {
    const ir::Op& address = ops[ir::index(access.a)];
    const u16 size = ir::bytes_in(access.type);
    const bool writes = access.as<ir::AccessKind>() != ir::AccessKind::Read;
    const Sum sum = take_apart(ops, access.a, is_32_bits(address));
    for (const Group& group : std::views::reverse(groups)) {
        const std::optional<i64> distance = distance_between(group.sum, sum);
        if (!distance || !widen(*group.reach, *distance, size)) continue;
        group.reach->writes |= writes;
        return;
    }

    // A fixed address takes its whole page, unless it straddles two.
    const u16 offset = address.constant % page_size;
    const bool takes_page = address.code == Opcode::Constant && offset + size <= i64{page_size};
    own = takes_page ? Reach{page_size, offset, writes} : Reach{size, 0, writes};
    groups.push_back({sum, &own});
}

}  // namespace

std::optional<i64> distance_between(const ir::Region& ops, Value from, Value to) {
    const bool wraps = is_32_bits(ops[ir::index(from)]) && is_32_bits(ops[ir::index(to)]);
    return distance_between(take_apart(ops, from, wraps), take_apart(ops, to, wraps));
}

void group_accesses(const ir::Region& ops, bool is_bold, std::vector<Step>& steps) {
    constexpr size_t usual_groups = 16;
    std::vector<Group> groups;
    groups.reserve(usual_groups);
    for (size_t position = 1; position < ops.size(); position++) {
        const ir::Op& op = ops[position];
        if (op.code == Opcode::Load || op.code == Opcode::Store) join_group(ops, op, steps[position].reach, groups);
        if (op.code == Opcode::ExitIf && !is_bold) groups.clear();
    }
}

}  // namespace cutaway::accelerator
