#include "accelerator/trace_selection.h"

#include "base/lists.h"

namespace cutaway::accelerator {
namespace {

using ir::ExitKind;
using ir::Value;

constexpr size_t longest_baseline = 100;

// The code for a model of caches is so long that to repeat much of it overflows the host's own.
constexpr size_t longest_with_caches = 70;

// A loop shorter than this goes round again within its trace, which keeps its variables in host registers.
constexpr size_t unrolled_length = 48;

// An optimized trace ends where fewer of its runs than this would get to.
constexpr double least_likelihood = 0.15;

bool can_be_traced(const Block* block) {
    return block != nullptr && !block->is_volatile && block->breakpoints == 0;
}

// A block can be left midway, as an x87 store does after an exception. So what ran next may not be where its end leads.
bool may_lead_to(const ir::Builder& ir, const x86::Flow& flow, VirtAddr end, VirtAddr next) {
    if (flow.target == Value::None) return next == end;
    const std::optional<u64> target = ir.known(flow.target);
    return !target || target == next.value || (flow.condition != Value::None && next == end);
}

// Leaves the region unless the instruction goes to `expected`.
void keep_to_path(ir::Builder& ir, const x86::Flow& flow, VirtAddr end, VirtAddr expected) {
    if (flow.target == Value::None) return;
    const std::optional<u64> target = ir.known(flow.target);
    if (flow.condition != Value::None) {
        const bool jumps = expected != end;
        ir.exit_if(jumps ? ir.negate(flow.condition) : flow.condition, jumps ? end : VirtAddr(*target));
    } else if (target != expected.value) {
        const Value differs = ir.compare(ir::Condition::NotEqual, ir::Type::I64, flow.target, expected.value);
        ir.commit();
        ir.append({.code = ir::Opcode::ExitIf, .a = differs, .b = flow.target});
    }
}

}  // namespace

BlockTraces TraceSelector::traces_of(const Block& block) const {
    return block.number < traces_.size() ? traces_[block.number] : BlockTraces{};
}

void TraceSelector::begin(bool is_optimized) {
    trace_.blocks.clear();
    trace_.instructions.clear();
    trace_.is_optimized = is_optimized;
    calls_.clear();
    length_ = 0;
}

void TraceSelector::add(Block& block) {
    trace_.blocks.push_back(&block);
    length_ += block.size();
}

// It follows the branches as the interpreter saw them go.
LiftedTrace& TraceSelector::lift_baseline(Block& head, BlockCache& blocks) {
    begin(false);
    for (Block* block = &head;;) {
        add(*block);
        const bool jumps = 2 * block->jumps > block->runs;
        Block* const next = block->successors[jumps ? 1 : 0];

        // A block that ran more often has another way in, and would be compiled again for that.
        const bool goes_on = block->ends_by == ExitKind::Jump && !block->is_indirect && can_be_traced(next) &&
                             next->runs <= block->runs && traces_of(*next).baseline == nullptr &&
                             length_ + next->size() <= longest_baseline && !contains(trace_.blocks, next);
        if (!goes_on) return lift(jumps, blocks.lifter());
        block = next;
    }
}

// Adds a baseline trace's blocks, up to the first exit that most of the runs which get there take.
const SideExit& TraceSelector::follow(const Trace& baseline, double& likelihood) {
    const u64 runs = baseline.times_run();
    u64 left = runs;
    auto exit = baseline.exits.begin();
    for (; exit + 1 != baseline.exits.end() && 2 * *exit->times <= left; ++exit) {
        left -= *exit->times;
    }
    likelihood *= static_cast<double>(*exit->times + 1) / static_cast<double>(runs + 1);
    const size_t end = length_ + exit->progress.instructions;
    for (auto block = baseline.blocks.begin(); length_ < end; ++block) {
        add(**block);
    }
    return *exit;
}

// The block that is likely to follow the last one, which has been left by this exit. It may be null.
Block* TraceSelector::predict(const SideExit& exit, BlockCache& blocks) {
    const Block& last = *trace_.blocks.back();
    if (last.ends_by != ExitKind::Jump && !shape_.inlines_calls()) return nullptr;
    switch (last.ends_by) {
    case ExitKind::Return: {
        if (calls_.empty()) return nullptr;
        const VirtAddr caller = calls_.back();
        calls_.pop_back();
        return blocks.peek(caller);
    }
    case ExitKind::Call: calls_.push_back(last.end()); break;
    case ExitKind::Jump: break;
    default: return nullptr;
    }
    if (!last.is_indirect) return blocks.peek(exit.next);

    // A computed target is trusted if it is still the one that the interpreter last saw.
    const VirtAddr latest = exit.next ? exit.next : exit.last_target();
    const Block* earlier = last.successors[1];
    return earlier != nullptr && earlier->address == latest && shape_.inlines_calls() ? blocks.peek(latest) : nullptr;
}

// `pass_start` is where the trace last came round to its head.
bool TraceSelector::should_go_into(const Block& next, size_t pass_start) const {
    const auto [baseline, optimized] = traces_of(next);
    const size_t longest = shape_.is_modelled ? longest_with_caches : longest_trace;
    if (baseline == nullptr || baseline->is_withdrawn || length_ + baseline->length > longest) return false;
    if (&next == trace_.blocks.front()) return calls_.empty() && length_ < unrolled_length;

    // An inner loop keeps a trace of its own.
    if (optimized != nullptr && optimized->is_loop && pass_start == 0) return false;
    const std::span pass = std::span(trace_.blocks).subspan(pass_start);
    const auto seen = std::find(pass.rbegin(), pass.rend(), &next);
    const auto returns = [](const Block* block) { return block->ends_by == ExitKind::Return; };
    return seen == pass.rend() || std::any_of(pass.rbegin(), seen + 1, returns);
}

LiftedTrace& TraceSelector::lift_optimized(Block& head, BlockCache& blocks) {
    begin(true);
    double likelihood = 1;
    size_t pass_start = 0;
    for (const Block* block = &head;;) {
        if (block == &head) pass_start = trace_.blocks.size();
        const size_t length_before = length_;
        const SideExit& exit = follow(*traces_of(*block).baseline, likelihood);
        const bool ends_block = length_ == length_before + exit.progress.instructions;
        block = ends_block ? predict(exit, blocks) : nullptr;
        if (block == nullptr || likelihood < least_likelihood || !should_go_into(*block, pass_start)) {
            return lift(exit.next != trace_.blocks.back()->end(), blocks.lifter());
        }
    }
}

LiftedTrace& TraceSelector::lift(bool ends_by_jumping, interpreter::RegionLifter& lifter) {
    lifter.begin(trace_.blocks.front()->page->mode);
    ir::Builder& ir = lifter.ir();
    for (size_t number = 0; number < trace_.blocks.size(); number++) {
        Block& block = *trace_.blocks[number];
        x86::Flow flow;
        for (size_t index = 0; index < block.size(); index++) {
            flow = lifter.add(trace_.instructions.emplace_back(&block, index));
        }
        const Block* next = number + 1 < trace_.blocks.size() ? trace_.blocks[number + 1] : nullptr;
        if (next != nullptr && ir.size() <= interpreter::most_ops &&
            may_lead_to(ir, flow, block.end(), next->address)) {
            keep_to_path(ir, flow, block.end(), next->address);
            continue;
        }
        trace_.blocks.resize(number + 1);
        if (flow.condition != Value::None && ends_by_jumping) {
            const VirtAddr target(*ir.known(flow.target));
            ir.exit_if(ir.negate(flow.condition), block.end());
            ir.exit(ExitKind::Jump, target.value);
        } else {
            interpreter::end_region(ir, flow, block.end());
        }
    }
    trace_.ops = &lifter.finish();
    const BlockTraces earlier = traces_of(*trace_.blocks.front());
    const Trace* replaced = trace_.is_optimized ? earlier.optimized : earlier.baseline;
    trace_.is_bold = replaced == nullptr || (replaced->is_bold && !replaced->is_too_bold);
    return trace_;
}

}  // namespace cutaway::accelerator
