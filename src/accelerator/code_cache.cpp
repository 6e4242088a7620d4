#include "accelerator/code_cache.h"

#include <utility>

namespace cutaway::accelerator {
namespace {

// Fullness is checked between traces, so there is room for one more beyond the capacity.
constexpr size_t largest_trace = 4 << 20;
constexpr size_t most_exits_in_trace = 256;
constexpr size_t trace_alignment = 16;

void credit(const Trace& trace, Progress progress, u64 times) {
    for (size_t i = 0; i < progress.instructions; i++) {
        InstructionRecord& instruction = *trace.instructions[i];
        const VirtAddr next = i + 1 < progress.instructions ? trace.instructions[i + 1]->address : progress.next;
        instruction.costs.instructions += times;
        if (instruction.target && instruction.target == next) instruction.jumps += times;
    }
    for (size_t i = 0; i < progress.accesses; i++) {
        trace.accesses[i]->costs.data_accesses += times;
    }
}

}  // namespace

CodeCache::CodeCache(Context& context, const CodeShape& shape, SoftTlb& soft_tlb, const AcceleratorOptions& options)
    : context_(context),
      on_compile_(options.on_compile),
      capacity_(options.code_cache_size),
      code_(capacity_ + largest_trace, HostPages::Use::Code),
      next_code_(code_.data()),
      backend_(make_backend({context, shape, soft_tlb, safepoints_, exit_counts_used_})) {
    if (options.writes_perf_map) perf_map_.emplace();
}

bool CodeCache::is_full() const {
    return next_code_ > code_.data() + capacity_ || exit_counts_used_ + most_exits_in_trace > most_side_exits;
}

Trace* CodeCache::compile(LiftedRegion region, Trace* withdrawn) {
    if (traces_.empty()) {
        next_code_ = backend_->emit_trampolines(next_code_);
        if (perf_map_) perf_map_->name(code_.data(), next_code_, "trampolines");
    }
    Trace& trace = traces_.emplace_back();
    const size_t safepoints_before = safepoints_.size();
    next_code_ =
        backend_->emit_trace(code_.data() + align_up(next_code_ - code_.data(), trace_alignment), region, trace);
    trace.pending_puts.shrink_to_fit();
    bookkeeping_size_ += sizeof(Trace) + (safepoints_.size() - safepoints_before) * sizeof(Safepoint) +
                         trace.pending_puts.size() * sizeof(PendingPut) + trace.exits.size() * sizeof(SideExit) +
                         (trace.instructions.size() + trace.accesses.size()) * sizeof(void*);
    if (on_compile_ != nullptr) on_compile_({trace.entry, next_code_});
    if (withdrawn != nullptr) backend_->overwrite_with_jump(withdrawn->entry, trace.entry);
    if (perf_map_) perf_map_->name(trace.entry, next_code_, fmt::format("guest {:#x}", trace.head().value));
    return &trace;
}

std::optional<RegionExit> CodeCache::run(const Trace& trace) {
    if (context_.state.time + trace.instructions.size() > context_.state.deadline) return std::nullopt;
    if (unlinked_jump_ != nullptr && unlinked_target_ == trace.head()) backend_->link(unlinked_jump_, trace.entry);
    context_.jump_targets[jump_target_index(trace.head())] = {trace.head().value, trace.entry};

    const std::optional<Departure> departure = backend_->enter(trace);
    if (!departure) return std::nullopt;
    unlinked_jump_ = departure->unlinked_jump;
    unlinked_target_ = context_.state.registers.cpu.rip;
    return departure->safepoint != nullptr ? recover(*departure->safepoint) : RegionExit{RegionExit::Kind::Exited};
}

// Makes the registers, the time and the counts exactly what the interpreter would have left.
RegionExit CodeCache::recover(const Safepoint& safepoint) {
    if (safepoint.kind == Safepoint::Kind::Exit) {
        return {RegionExit::Kind::Exited, safepoint.op.as<ir::ExitKind>(), safepoint.instruction->address,
                safepoint.op.constant};
    }
    const Trace& trace = *safepoint.trace;
    for (const PendingPut& put : std::span(trace.pending_puts).subspan(safepoint.first_put, safepoint.put_count)) {
        const Vector value = read(put);
        std::memcpy(reinterpret_cast<u8*>(&context_) + put.slot, &value, put.is_vector ? sizeof(Vector) : sizeof(u64));
    }
    context_.state.registers.cpu.rip = safepoint.progress.next;
    context_.state.time -= trace.instructions.size() - safepoint.progress.instructions;
    credit(trace, safepoint.progress, 1);
    if (safepoint.kind == Safepoint::Kind::Trap)
        context_.state.stop = interpreter::trap_of(safepoint.op, context_.trap_address);
    return {safepoint.kind == Safepoint::Kind::Pause ? RegionExit::Kind::Paused : RegionExit::Kind::Faulted};
}

Vector CodeCache::read(const PendingPut& put) const {
    switch (put.from.kind) {
    case Place::Kind::Constant: return {put.from.where};
    case Place::Kind::IntegerRegister: return {context_.saved_integers[put.from.where]};
    case Place::Kind::VectorRegister: return context_.saved_vectors[put.from.where];
    default: return load<Vector>(reinterpret_cast<const u8*>(&context_) + put.from.where);
    }
}

void CodeCache::withdraw_traces_with_breakpoints() {
    for (Trace& trace : traces_) {
        if (trace.is_withdrawn || std::ranges::none_of(trace.instructions, &InstructionRecord::is_breakpoint)) {
            continue;
        }
        trace.is_withdrawn = true;
        backend_->overwrite_with_jump(trace.entry, trace.refusal);
    }
}

void CodeCache::credit_instructions() {
    for (const Trace& trace : traces_) {
        for (const SideExit& exit : trace.exits) {
            if (*exit.times != 0) credit(trace, exit.progress, std::exchange(*exit.times, 0));
        }
    }
}

// The exits' counts are all zero again, since they were credited first.
void CodeCache::clear() {
    if (!traces_.empty()) context_.jump_targets = {};
    traces_.clear();
    safepoints_.clear();
    exit_counts_used_ = 0;
    bookkeeping_size_ = 0;
    next_code_ = code_.data();
    unlinked_jump_ = nullptr;
}

}  // namespace cutaway::accelerator
