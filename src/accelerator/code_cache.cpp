#include "accelerator/code_cache.h"

namespace cutaway::accelerator {

// Fullness is checked between traces, so there must be room for one more.
constexpr size_t most_exits_in_trace = 4096;

CodeCache::CodeCache(Context& context, const CodeShape& shape, SoftTlb& soft_tlb, const AcceleratorOptions& options)
    : context_(context),
      shape_(shape),
      soft_tlb_(soft_tlb),
      capacity_(options.code_cache_size),
      backend_(make_backend({context, shape, soft_tlb, arena_, exit_counts_used_, options})) {}

void CodeCache::reset(Arena& blocks_arena) {
    blocks_arena_ = &blocks_arena;
    if (!traces_.empty()) context_.jump_targets = {};
    std::fill_n(context_.exit_counts.begin(), std::exchange(exit_counts_used_, 0), 0);
    traces_.clear();
    arena_.clear();
    backend_->clear();
    is_full_ = false;
    last_link_ = nullptr;
}

Trace* CodeCache::compile(LiftedTrace& lifted) {
    Trace& trace = arena_.keep(Trace{.blocks = arena_.keep_all(lifted.blocks),
                                     .length = static_cast<u16>(lifted.instructions.size()),
                                     .is_optimized = lifted.is_optimized,
                                     .is_bold = lifted.is_bold});
    backend_->compile(lifted, trace);
    trace.is_loop = trace.exits.back().next == trace.head().address;
    is_full_ = backend_->code_size() > capacity_ || exit_counts_used_ + most_exits_in_trace > most_side_exits;
    return traces_.emplace_back(&trace);
}

void CodeCache::connect(Link& link, const Block& head, Trace& trace) {
    const bool is_same_line = (link.last_byte.value ^ head.address.value) >> shape_.fetch.line_bits == 0;
    const u8* const from_page = is_same_line ? trace.entry_from_line : trace.entry_from_page;
    backend_->aim(link, link.page == head.page ? from_page : trace.entry);
    link.is_linked = true;
    link.next = std::exchange(trace.incoming, &link);
}

void CodeCache::supersede(Trace& old, Trace& optimized) {
    context_.jump_targets[jump_target_index(old.head().address)] = {};
    for (Link* next = std::exchange(old.incoming, nullptr); next != nullptr;) {
        Link& link = *std::exchange(next, next->next);
        connect(link, old.head(), optimized);
    }
}

bool CodeCache::run(const Block& head, Trace& trace, Link* from, u64 until, RegionExit& exit) {
    interpreter::RunState& state = context_.state;
    if (std::exchange(must_interpret_, false) || state.time + trace.length > state.deadline) return false;
    if (from != nullptr && !from->is_linked) connect(*from, head, trace);
    if (from == nullptr) context_.jump_targets[jump_target_index(head.address)] = {head.address.value, trace.entry};

    // Compiled code goes on to another trace only while the longest would still fit.
    context_.fetch_clock = fetch_timestamp(state.time, 0);
    context_.clock_limit = fetch_timestamp(std::min(until, state.deadline - longest_trace + 1), 0);
    const std::optional<Departure> departure = backend_->enter(trace);
    if (!departure) return false;

    const u64 start = std::exchange(state.time, context_.fetch_clock / timestamps_per_fetch);
    last_link_ = departure->link;
    if (last_link_ != nullptr) state.registers.cpu.rip = last_link_->target;
    exit = departure->safepoint != nullptr ? recover(*departure->safepoint) : RegionExit{RegionExit::Kind::Exited};

    if (shape_.charges_fetch_tolls()) {
        // An instruction that faults has been fetched too.
        const bool has_faulted = exit.kind == RegionExit::Kind::Faulted;
        if (has_faulted) departure->safepoint->costs->stall_cycles += *shape_.fetch_toll;
        soft_tlb_.count_fetch_tolls(state.time - start + (has_faulted ? 1 : 0));
    }
    return true;
}

// Makes the registers, the time and the counts exactly what the interpreter would have left.
RegionExit CodeCache::recover(const Safepoint& safepoint) {
    const Trace& trace = *safepoint.trace;
    const VirtAddr address = trace.instruction(safepoint.progress.instructions).address();
    if (safepoint.kind == Safepoint::Kind::Exit) {
        return {RegionExit::Kind::Exited, safepoint.op->as<ir::ExitKind>(), static_cast<u32>(safepoint.op->constant),
                address};
    }
    for (const PendingPut& put : std::span(safepoint.puts, safepoint.put_count)) {
        const Vector value = read(put.from());
        std::memcpy(reinterpret_cast<u8*>(&context_) + put.slot, &value, put.is_vector ? sizeof(Vector) : sizeof(u64));
    }
    interpreter::RunState& state = context_.state;
    state.registers.cpu.rip = address;
    state.time = (context_.fetch_clock - safepoint.ticks) / timestamps_per_fetch + safepoint.progress.instructions;
    credit(trace, safepoint.progress, address, 1);
    if (safepoint.kind == Safepoint::Kind::Trap)
        state.stop = interpreter::trap_of(*safepoint.op, context_.trap_address);
    if (safepoint.kind == Safepoint::Kind::Group) {
        must_interpret_ = true;
        if (trace.is_too_bold) withdraw(*safepoint.trace);
        return {RegionExit::Kind::Paused};
    }
    return {safepoint.kind == Safepoint::Kind::Pause ? RegionExit::Kind::Paused : RegionExit::Kind::Faulted};
}

Vector CodeCache::read(Place place) const {
    switch (place.kind) {
    case Place::Kind::Constant: return {place.where};
    case Place::Kind::IntegerRegister: return {context_.saved_integers[place.where]};
    case Place::Kind::VectorRegister: return context_.saved_vectors[place.where];
    default: return load<Vector>(reinterpret_cast<const u8*>(&context_) + place.where);
    }
}

void CodeCache::withdraw(Trace& trace) {
    trace.is_withdrawn = true;
    for (Link* link = std::exchange(trace.incoming, nullptr); link != nullptr; link = link->next) {
        backend_->aim(*link, link->unlinked);
        link->is_linked = false;
    }
    context_.jump_targets[jump_target_index(trace.head().address)] = {};
}

void CodeCache::withdraw_traces_with_breakpoints() {
    const auto has_breakpoint = [](const Block* block) { return block->breakpoints != 0; };
    for (Trace* trace : traces_) {
        if (!trace->is_withdrawn && std::ranges::any_of(trace->blocks, has_breakpoint)) withdraw(*trace);
    }
}

void CodeCache::credit(const Trace& trace, Progress progress, VirtAddr next, u64 times) {
    size_t left = progress.instructions;
    for (auto block = trace.blocks.begin(); left > 0; ++block) {
        const size_t here = std::min(left, (*block)->size());
        left -= here;
        (*block)->count(here, left > 0 ? block[1]->address : next, times, *blocks_arena_);
        for (Costs& costs : std::span((*block)->costs, shape_.charges_fetch_tolls() ? here : 0)) {
            costs.stall_cycles += times * *shape_.fetch_toll;
        }
    }
    for (Costs* costs : trace.accesses.first(progress.accesses)) {
        costs->data_accesses += times;
    }
}

void CodeCache::credit_blocks() {
    for (Trace* trace : traces_) {
        trace->failed_checks = 0;
        for (const SideExit& exit : trace->exits) {
            if (*exit.times != 0) credit(*trace, exit.progress, exit.next, std::exchange(*exit.times, 0));
        }
    }
}

}  // namespace cutaway::accelerator
