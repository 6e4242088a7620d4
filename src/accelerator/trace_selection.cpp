#include "accelerator/trace_selection.h"

#include "cpu/interpreter/lifting.h"

namespace cutaway::accelerator {
namespace {

using ir::ExitKind;
using ir::Value;

constexpr size_t longest_trace = 120;

// A loop shorter than this goes round again within its trace, which keeps its variables in host registers.
constexpr size_t unrolled_length = 20;

// Whether the trace may go on into this block.
bool can_extend(const LiftedRegion& trace, const Block& head, const Block* block, VirtAddr address) {
    if (block == nullptr || block->first().address != address || block->first().is_volatile()) return false;
    if (block->has_breakpoint()) return false;
    if (trace.instructions.size() + block->region.instructions.size() > longest_trace) return false;
    if (block == &head) return trace.instructions.size() < unrolled_length;
    // An inner loop gets a trace of its own.
    const auto visits = [&](const Block& some) { return std::ranges::count(trace.instructions, &some.first()); };
    return visits(*block) < visits(head);
}

}  // namespace

LiftedRegion lift_trace(const Block& head, std::span<const BlockProfile> profiles,
                        std::span<Rewriter* const> rewriters) {
    x86::Lifter lifter(head.first().page->mode);
    ir::Builder& ir = lifter.ir;
    if (!rewriters.empty()) ir.keep_instructions_apart();
    LiftedRegion trace;
    for (const Block* block = &head; block != nullptr;) {
        x86::Flow flow;
        for (InstructionRecord* record : block->region.instructions) {
            flow = interpreter::lift_again(lifter, *record);
            trace.instructions.push_back(record);
        }

        const VirtAddr next = block->last().last_byte() + 1;
        const std::optional<u64> target = flow.target == Value::None ? next.value : ir.known(flow.target);
        if (flow.kind != ExitKind::Jump || !target) {
            interpreter::end_region(ir, flow, next);
            break;
        }
        const BlockProfile profile = block->number < profiles.size() ? profiles[block->number] : BlockProfile{};
        const bool is_branch = flow.condition != Value::None;
        const bool jumps = flow.target != Value::None && (!is_branch || 2 * profile.jumps > profile.runs);
        const VirtAddr likely = jumps ? VirtAddr(*target) : next;
        if (is_branch) ir.exit_if(jumps ? ir.negate(flow.condition) : flow.condition, jumps ? next : VirtAddr(*target));

        block = profile.successors[jumps ? 1 : 0];
        if (ir.size() > interpreter::most_ops || !can_extend(trace, head, block, likely)) {
            ir.exit(ExitKind::Jump, likely.value);
            block = nullptr;
        }
    }
    trace.ops = ir.finish();
    interpreter::rewrite(trace, rewriters);
    return trace;
}

}  // namespace cutaway::accelerator
