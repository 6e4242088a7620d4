#include "accelerator/neighbours.h"

#include <tuple>

#include "cpu/rewriter.h"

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

// Accesses that share a Translate. Their distances are from the address of the first.
struct Group {
    Value first_address = Value::None;
    i64 start = 0;
    i64 end = 0;
    bool writes = false;
    bool is_worth_it = false;
    Value host = Value::None;  // of the start
};

struct Member {
    size_t group = 0;
    i64 distance = 0;
};

// The wider a group is, the more often it straddles two pages, and then the optimized trace cannot run.
bool has_room(const Group& group, i64 distance, unsigned size) {
    constexpr i64 widest_gap = 128;
    constexpr i64 widest_group = 512;
    if (distance >= group.start && distance <= group.end - size) return true;
    return distance >= group.start - widest_gap && distance <= group.end + widest_gap &&
           std::max(group.end, distance + size) - std::min(group.start, distance) <= widest_group;
}

Member join_group(const ir::Region& ops, const ir::Op& access, std::vector<Group>& groups) {
    const unsigned size = ir::bytes_in(access.type);
    const bool writes = access.as<ir::AccessKind>() != ir::AccessKind::Read;
    for (size_t number = groups.size(); number-- > 0;) {
        Group& group = groups[number];
        const std::optional<i64> distance = distance_between(ops, group.first_address, access.a);
        if (!distance || !has_room(group, *distance, size)) continue;
        const bool is_whole_page = group.end - group.start == page_size;  // a fixed address joins no other group
        if (!is_whole_page && ops[ir::index(access.a)].code == Opcode::Constant) continue;
        group = {group.first_address, std::min(group.start, *distance), std::max(group.end, *distance + size),
                 group.writes || writes, true};
        return {number, *distance};
    }

    // A fixed address takes its whole page, unless it straddles two.
    const ir::Op& address = ops[ir::index(access.a)];
    const auto offset = static_cast<i64>(address.constant % page_size);
    if (address.code == Opcode::Constant && offset + size <= i64{page_size}) {
        groups.push_back({access.a, -offset, i64{page_size} - offset, writes, true});
    } else {
        groups.push_back({access.a, 0, size, writes});
    }
    return {groups.size() - 1};
}

bool is_access(const ir::Op& op) {
    return op.code == Opcode::Load || op.code == Opcode::Store;
}

}  // namespace

void share_translations(ir::Region& ops) {
    std::vector<Group> groups;
    std::vector<Member> members(ops.size());
    for (size_t position = 1; position < ops.size(); position++) {
        if (is_access(ops[position])) members[position] = join_group(ops, ops[position], groups);
    }

    RegionCopy copy(ops);
    ir::Builder& ir = copy.ir;
    for (size_t position = 1; position < ops.size(); position++) {
        const ir::Op& op = ops[position];
        if (!is_access(op) || !groups[members[position].group].is_worth_it) {
            copy.copy(position);
            continue;
        }
        Group& group = groups[members[position].group];
        if (group.host == Value::None) {
            const auto kind = group.writes ? ir::AccessKind::Write : ir::AccessKind::Read;
            group.host = ir.append({.code = Opcode::Translate,
                                    .detail = static_cast<u8>(kind),
                                    .a = ir.address(copy.copy_of(op.a), Value::None, 0, group.start),
                                    .constant = static_cast<u64>(group.end - group.start)});
        }
        const Value address = ir.address(group.host, Value::None, 0, members[position].distance - group.start);
        const Opcode code = op.code == Opcode::Load ? Opcode::HostLoad : Opcode::HostStore;
        copy.set_copy(position, ir.append({.code = code, .type = op.type, .a = address, .b = copy.copy_of(op.b)}));
    }
    ops = ir.finish();
}

std::optional<i64> distance_between(const ir::Region& ops, Value from, Value to) {
    const bool wraps = is_32_bits(ops[ir::index(from)]) && is_32_bits(ops[ir::index(to)]);
    const Sum first = take_apart(ops, from, wraps);
    const Sum second = take_apart(ops, to, wraps);
    if (first.base != second.base || first.index != second.index || first.shift != second.shift) return std::nullopt;
    const u64 distance = second.displacement - first.displacement;
    return wraps ? static_cast<i32>(distance) : static_cast<i64>(distance);
}

}  // namespace cutaway::accelerator
