#include "accelerator/plan.h"

#include <utility>

#include "accelerator/neighbours.h"

namespace cutaway::accelerator {
namespace {

using ir::Opcode;
using ir::Value;

// Finds where the code can leave, and so needs every slot's value at hand.
void mark_leaves(const ir::Region& ops, const CodeShape& shape, std::vector<Step>& steps) {
    bool has_accessed = true;  // the trace before this one may have
    u16 last_leave = 0;
    for (size_t i = 1; i < ops.size(); i++) {
        Step& step = steps[i];
        step.last_leave = last_leave;
        switch (ops[i].code) {
        case Opcode::Instruction:
            step.may_pause = std::exchange(has_accessed, false) && shape.has_watchpoints;
            if (step.may_pause || step.fetch.enters_page) last_leave = i;
            break;
        case Opcode::Load:
        case Opcode::Store:
            has_accessed = true;
            if (step.role != Role::Follows) last_leave = i;
            break;
        case Opcode::TrapIf:
        case Opcode::CheckTarget:
        case Opcode::ExitIf:
        case Opcode::Exit: last_leave = i; break;
        default: break;
        }
    }
    steps.back().last_leave = last_leave;
}

bool can_absorb(const ir::Op& op, const ir::Op& input, const Step& input_step) {
    switch (op.code) {
    case Opcode::ZeroExtend:
        if (op.type != ir::Type::I32) return false;
        [[fallthrough]];
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::HostLoad:
    case Opcode::HostStore:
        // The ends of a group's reach must fit too.
        return input.code == Opcode::Address && input_step.needed_until == 0 &&
               fits_immediate(input.constant - page_size) && fits_immediate(input.constant + page_size);
    case Opcode::Select:
    case Opcode::CallIf:
    case Opcode::TrapIf:
    case Opcode::ExitIf: return input.code == Opcode::Compare;
    default: return false;
    }
}

// Goes backwards, to find what is ever looked at. This is what drops most flag computations: a Put is dead if the
// slot is put again before the code can leave or call a helper that reads it.
class Liveness {
public:
    Liveness(const ir::Region& ops, std::vector<Step>& steps) : ops_(ops), steps_(steps) {}

    void find() {
        for (size_t i = ops_.size(); i-- > 1;) {
            const ir::Op& op = ops_[i];
            Step& step = steps_[i];
            if ((op.code == Opcode::Put || op.code == Opcode::Forget) && can_defer(op.slot())) {
                visit_put(i);
                continue;
            }
            if (op.code == Opcode::Constant) continue;  // it is made where it is used
            step.is_live = step.needed_until != 0 || ir::has_effect(op);
            if (!step.is_live || op.code == Opcode::Instruction) continue;
            if (step.needed_until != 0) {
                step.next_to_die = std::exchange(steps_[step.needed_until].first_to_die, static_cast<Value>(i));
            }
            if (op.code == Opcode::Get) {
                see(op.slot(), i);
                continue;
            }
            if (op.code == Opcode::Call || op.code == Opcode::CallIf) {
                for (ir::Slot slot = op.helper().first; slot < op.helper().end; slot += sizeof(u64)) {
                    see(slot, i);
                }
            }
            note_reads(i);
        }
    }

private:
    void see(ir::Slot slot, u16 at) { seen_at_[slot / 8] = std::max(seen_at_[slot / 8], at); }

    void visit_put(size_t i) {
        const ir::Op& op = ops_[i];
        const size_t replaced_at = std::exchange(replaced_at_[op.slot() / 8], i);
        const u16 last_seen = std::max(std::exchange(seen_at_[op.slot() / 8], 0),
                                       steps_[replaced_at != 0 ? replaced_at : ops_.size()].last_leave);
        if (op.code == Opcode::Forget || last_seen < i) return;
        steps_[i].is_live = true;
        need(op.a, last_seen);
    }

    void need(Value value, u16 until) {
        u16& needed_until = steps_[ir::index(value)].needed_until;
        needed_until = std::max(needed_until, until);
    }

    bool tests_mask(const ir::Op& op) const {
        const ir::Op& masked = ops_[ir::index(op.a)];
        const ir::Op& other = ops_[ir::index(op.b)];
        return op.code == Opcode::Compare && masked.code == Opcode::And && masked.type == op.type &&
               other.code == Opcode::Constant && other.constant == 0 && steps_[ir::index(op.a)].needed_until == 0;
    }

    void note_reads(size_t i) {
        const ir::Op& op = ops_[i];
        const ir::Op& input = ops_[ir::index(op.a)];
        Step& step = steps_[i];
        step.absorbs_input = can_absorb(op, input, steps_[ir::index(op.a)]);
        step.absorbs_mask = step.absorbs_input && tests_mask(input);
        const ir::Op& source = step.absorbs_mask ? ops_[ir::index(input.a)] : input;
        const std::array inputs =
            step.absorbs_input ? std::array{source.a, source.b, op.b, op.c} : std::array{op.a, op.b, op.c, Value::None};
        for (size_t n = 0; n < inputs.size(); n++) {
            step.reads[n] = {inputs[n], steps_[ir::index(inputs[n])].first_read};
        }
        for (const Value value : inputs) {
            steps_[ir::index(value)].first_read = i;
            need(value, i);
        }
    }

    const ir::Region& ops_;
    std::vector<Step>& steps_;
    std::array<u16, ir::slot::count> replaced_at_{};  // zero if never
    std::array<u16, ir::slot::count> seen_at_{};      // by the last Get or helper before it is replaced
};

}  // namespace

void Planner::plan(const LiftedTrace& trace, std::vector<Step>& steps) {
    const ir::Region& ops = *trace.ops;
    steps.assign(ops.size() + 1, {});
    fetches_.restart();
    const BlockInstruction* next = trace.instructions.data();
    for (size_t i = 1; i < ops.size(); i++) {
        if (ops[i].code == Opcode::Instruction) steps[i].fetch = fetches_.next(*next++);
    }
    if (shape_.groups_accesses()) group_accesses(trace, shape_, steps);
    mark_leaves(ops, shape_, steps);
    Liveness(ops, steps).find();
}

}  // namespace cutaway::accelerator
