#include "accelerator/neighbours.h"

#include <algorithm>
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

bool is_access(const ir::Op& op) {
    return op.code == Opcode::Load || op.code == Opcode::Store;
}

bool writes(const ir::Op& access) {
    return access.as<ir::AccessKind>() != ir::AccessKind::Read;
}

Sum address_of(const ir::Region& ops, const ir::Op& access) {
    return take_apart(ops, access.a, is_32_bits(ops[ir::index(access.a)]));
}

struct Group {
    Sum sum;  // of its first access
    Step* leader;
};

// Takes the access in, if the group then has no wide gap, and is no wider than `widest_group` or than it was.
bool join(const Group& group, const ir::Op& access, const Sum& sum, i64 widest_group) {
    constexpr i64 widest_gap = 128;
    const std::optional<i64> known = distance_between(group.sum, sum);
    if (!known) return false;
    const i64 distance = *known;
    const i64 size = ir::bytes_in(access.type);
    Reach& reach = group.leader->reach;
    const i64 start = -i64{reach.before};
    const i64 end = start + reach.size;
    if (distance < start - widest_gap || distance > end + widest_gap) return false;
    const i64 new_start = std::min(start, distance);
    const i64 new_size = std::max(end, distance + size) - new_start;
    if (new_size > std::max<i64>(widest_group, reach.size)) return false;
    reach.before = -new_start;
    reach.size = new_size;
    reach.writes |= writes(access);
    return true;
}

void lead(Step& step, const ir::Op& access) {
    step.role = Role::Leads;
    step.reach = {static_cast<u16>(ir::bytes_in(access.type)), 0, writes(access), writes(access)};
}

void group_by_pages(const ir::Region& ops, bool is_bold, std::vector<Step>& steps) {
    constexpr i64 widest_group = 512;  // the wider it is, the more often it straddles two pages, which is slow
    constexpr size_t usual_groups = 16;
    std::vector<Group> groups;
    groups.reserve(usual_groups);
    for (size_t position = 1; position < ops.size(); position++) {
        const ir::Op& op = ops[position];
        if (op.code == Opcode::ExitIf && !is_bold) groups.clear();
        if (!is_access(op)) continue;
        Step& step = steps[position];
        const Sum sum = address_of(ops, op);
        step.role = Role::Follows;
        if (std::ranges::any_of(groups, [&](const Group& group) { return join(group, op, sum, widest_group); }))
            continue;
        lead(step, op);
        groups.push_back({sum, &step});

        // A fixed address takes its whole page, unless it straddles two.
        const ir::Op& address = ops[ir::index(op.a)];
        const u16 offset = address.constant % page_size;
        if (address.code == Opcode::Constant && offset + step.reach.size <= i64{page_size}) {
            step.reach = {page_size, offset, writes(op), writes(op)};
        }
    }
}

bool is_on_stack(const ir::Region& ops, const Sum& sum) {
    const ir::Op& base = ops[ir::index(sum.base)];
    return sum.index == Value::None && base.code == Opcode::Get &&
           (base.slot() == ir::slot::general(Rsp) || base.slot() == ir::slot::general(Rbp));
}

// Whether what comes before must be done, and what comes after may not be. A fetch can miss, and ask the L2.
bool ends_run(const ir::Op& op, const Step& step) {
    return step.fetch || op.code == Opcode::ExitIf || op.code == Opcode::Exit || op.code == Opcode::TrapIf ||
           op.code == Opcode::CheckTarget;
}

// The interpreter can take over only at the start of an instruction, so only an instruction's first access can lead.
void group_by_lines(const LiftedTrace& trace, const CodeShape& shape, std::vector<Step>& steps) {
    constexpr size_t fewest_accesses = 3;
    const ir::Region& ops = *trace.ops;
    std::optional<Group> group;
    std::vector<Step*> members;
    size_t accesses = 0;
    bool is_first_of_instruction = true;
    for (size_t position = 1; position < ops.size(); position++) {
        const ir::Op& op = ops[position];
        Step& step = steps[position];
        is_first_of_instruction |= op.code == Opcode::Instruction;
        if (!is_access(op) && !ends_run(op, step)) continue;

        const Sum sum = is_access(op) ? address_of(ops, op) : Sum();
        const bool suits = is_access(op) && !shape.is_written_through(op.as<ir::AccessKind>());
        const bool may_join = suits && group && (trace.is_bold || writes(op) == group->leader->reach.writes);
        if (may_join && join(*group, op, sum, i64{1} << shape.data_line_bits)) {
            step.role = Role::Follows;
        } else {
            for (Step* member : std::span(members).first(accesses < fewest_accesses ? members.size() : 0)) {
                member->role = Role::Alone;
            }
            members.clear();
            accesses = 0;
            group.reset();
            if (suits && is_first_of_instruction && is_on_stack(ops, sum)) {
                lead(step, op);
                group = {sum, &step};
            }
        }
        if (is_access(op)) is_first_of_instruction = false;
        if (!group) continue;
        members.push_back(&step);
        accesses += op.as<ir::AccessKind>() != ir::AccessKind::WriteBack ? 1 : 0;
    }
}

}  // namespace

std::optional<i64> distance_between(const ir::Region& ops, Value from, Value to) {
    const bool wraps = is_32_bits(ops[ir::index(from)]) && is_32_bits(ops[ir::index(to)]);
    return distance_between(take_apart(ops, from, wraps), take_apart(ops, to, wraps));
}

void group_accesses(const LiftedTrace& trace, const CodeShape& shape, std::vector<Step>& steps) {
    if (shape.is_modelled) return group_by_lines(trace, shape, steps);
    group_by_pages(*trace.ops, trace.is_bold, steps);
}

}  // namespace cutaway::accelerator
