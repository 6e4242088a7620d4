#include "accelerator/plan.h"

#include <utility>

namespace cutaway::accelerator {
namespace {

using ir::Opcode;
using ir::Value;

// Fetching again from the line last fetched changes nothing in the L1i or the iTLB, so it is left out.
void mark_fetches(const LiftedRegion& region, const CodeShape& shape, std::vector<Step>& steps) {
    const InstructionRecord* previous = nullptr;
    auto next = region.instructions.begin();
    for (size_t i = 0; i < steps.size(); i++) {
        if (region.ops[i].code != Opcode::Instruction) continue;
        const InstructionRecord* instruction = *next++;
        const auto is_new = [&](VirtAddr byte) {
            return (byte.value ^ previous->last_byte().value) >> shape.code_line_bits != 0;
        };
        steps[i].fetches = previous == nullptr || shape.fetches_every_instruction ||
                           instruction->page != &previous->last_page() || is_new(instruction->address) ||
                           is_new(instruction->last_byte());
        previous = instruction;
    }
}

void mark_pauses(const ir::Region& ops, std::vector<Step>& steps) {
    bool has_accessed = false;
    for (size_t i = 0; i < steps.size(); i++) {
        if (ops[i].code == Opcode::Load || ops[i].code == Opcode::Store) has_accessed = true;
        if (ops[i].code == Opcode::Instruction) steps[i].may_pause = std::exchange(has_accessed, false);
    }
}

// Whether the code can leave here, and so needs every slot's value at hand.
bool can_leave(const ir::Op& op, const Step& step) {
    switch (op.code) {
    case Opcode::Instruction: return step.fetches || step.may_pause;
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::TrapIf:
    case Opcode::ExitIf:
    case Opcode::Exit: return true;
    default: return false;
    }
}

bool calls_helper(const ir::Op& op) {
    return op.code == Opcode::Call || op.code == Opcode::CallIf;
}

bool can_absorb(const ir::Op& op, const ir::Op& input, const Step& input_step) {
    switch (op.code) {
    case Opcode::Load:
    case Opcode::Store:
    case Opcode::HostLoad:
    case Opcode::HostStore:
        return input.code == Opcode::Address && input_step.needed_until == 0 && fits_immediate(input.constant);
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
    Liveness(const ir::Region& ops, std::vector<Step>& steps) : ops_(ops), steps_(steps) {
        replaced_at_.fill(ops.size());
    }

    void find() {
        for (size_t i = ops_.size(); i-- > 1;) {
            const ir::Op& op = ops_[i];
            Step& step = steps_[i];
            if ((op.code == Opcode::Put || op.code == Opcode::Forget) && can_defer(op.slot())) {
                visit_put(i);
                continue;
            }
            step.is_live = step.needed_until != 0 || ir::has_effect(op);
            if (!step.is_live) continue;
            if (can_leave(op, step) || calls_helper(op) || op.code == Opcode::Get) readers_.push_back(i);
            note_reads(i);
        }
    }

private:
    bool sees(size_t reader, ir::Slot slot) const {
        const ir::Op& op = ops_[reader];
        if (op.code == Opcode::Get) return op.slot() == slot;
        return !calls_helper(op) || op.helper().touches(slot);
    }

    void visit_put(size_t i) {
        const ir::Op& op = ops_[i];
        const size_t replaced_at = std::exchange(replaced_at_[op.slot() / 8], i);
        if (op.code == Opcode::Forget) return;
        const auto in_time = std::ranges::partition_point(readers_, [&](u16 at) { return at > replaced_at; });
        const auto last = std::find_if(in_time, readers_.end(), [&](u16 at) { return sees(at, op.slot()); });
        if (last == readers_.end()) return;
        steps_[i].is_live = true;
        need(op.a, *last);
    }

    void need(Value value, u16 until) {
        u16& needed_until = steps_[ir::index(value)].needed_until;
        needed_until = std::max(needed_until, until);
    }

    void note_reads(size_t i) {
        const ir::Op& op = ops_[i];
        const ir::Op& input = ops_[ir::index(op.a)];
        Step& step = steps_[i];
        step.absorbs_input = can_absorb(op, input, steps_[ir::index(op.a)]);
        const std::array inputs =
            step.absorbs_input ? std::array{input.a, input.b, op.b, op.c} : std::array{op.a, op.b, op.c, Value::None};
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
    std::array<u16, ir::slot::count> replaced_at_{};
    std::vector<u16> readers_;  // the operations that can see slots, last first
};

}  // namespace

std::vector<Step> plan(const LiftedRegion& region, const CodeShape& shape) {
    std::vector<Step> steps(region.ops.size());
    mark_fetches(region, shape, steps);
    if (shape.has_watchpoints) mark_pauses(region.ops, steps);
    Liveness(region.ops, steps).find();
    return steps;
}

}  // namespace cutaway::accelerator
