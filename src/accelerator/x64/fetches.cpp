// Fetches. A hit in the iTLB and the L1i is done here, in line, just as FetchTlb::fetch_and_fill() does it.
#include "accelerator/x64/compiler.h"

namespace cutaway::accelerator::x64 {
namespace {

Mem fetch_tlb_entry(size_t entry) {
    return table_entry(offsetof(Context, fetch_tlb) + entry * sizeof(u64*));
}

}  // namespace

// A page's entry is null unless the page is still in memory as it was compiled, so this also guards against stale code.
void Compiler::fetch() {
    const Block& block = *instruction().block;
    const auto require = [&](const CodePage& page) {
        a_.cmp(fetch_tlb_entry(shape_.page_entry(page)), 0);
        failures_.push_back(a_.jump_if(CondCode::kEqual, a_.here()));
    };

    failures_.clear();
    tick_to(0);
    const u16 ticks_before = ticks_;
    if (block.second_page != nullptr) require(*block.second_page);
    if (shape_.fetch_toll && !(shape_.charges_fetch_tolls() && block.second_page != nullptr)) {
        require(*block.page);
        if (retired_ == 0) trace_->entry_from_page = trace_->entry_from_line = a_.here();
    } else if (shape_.copied_tlbs[Itlb]) {
        if (step().fetch.enters_page) failures_.push_back(refresh_through(shape_.page_entry(*block.page)));
        fetch_lines();
    } else {
        failures_.push_back(a_.jump(a_.here()));
    }
    if (retired_ == 0 && (shape_.has_watchpoints || block.second_page != nullptr)) {
        trace_->entry_from_page = trace_->entry_from_line = trace_->entry;
    }
    if (failures_.empty()) return;

    // The slow path does the whole fetch again.
    for (u8* failure : failures_) {
        aim(failure, rare_.here());
    }
    const u16 ticks_after = std::exchange(ticks_, ticks_before);
    rare_.load_pointer(rdx, add_safepoint(Safepoint::Kind::Pause, current()));
    rare_.call_near(slow_paths().fetch);
    advance_clock(rare_, ticks_after);
    rare_.jump(a_.here());
    ticks_ = ticks_after;
    last_access_ = nullptr;
}

// The pages are known to be current, so a miss cannot stop the trace, and needs no safepoint.
void Compiler::fetch_lines() {
    const BlockInstruction& now = instruction();
    const unsigned line_bits = shape_.fetch.line_bits;
    const u64 first_line = now.address().value >> line_bits;

    if (retired_ == 0) trace_->entry_from_page = a_.here();
    for (const unsigned part : set_bits(step().fetch.lines)) {
        const VirtAddr start((first_line + part) << line_bits);
        const CodePage& page = now.page_of(start);
        tick_to(part);
        if (part != 0 && start.page_offset() == 0) {
            a_.mov(rax, fetch_tlb_entry(shape_.page_entry(page)));
            a_.mov(asmjit::x86::qword_ptr(rax), fetch_clock_register);
        }
        const size_t entry = shape_.line_entry(page, start);
        aim(refresh_through(entry), rare_.here());
        rare_.load_pointer(rax, &around_.arena.keep(LineFetch{entry, &now.costs()}));
        rare_.call_near(slow_paths().fetch_line);
        rare_.jump(a_.here());
        if (retired_ == 0 && part == 0) trace_->entry_from_line = a_.here();
    }
}

// Stores the fetch clock where the entry points. Gives the jump for an entry that is null.
u8* Compiler::refresh_through(size_t entry) {
    a_.mov(rax, fetch_tlb_entry(entry));
    a_.test(rax, rax);
    u8* const failure = a_.jump_if(CondCode::kZero, a_.here());
    a_.mov(asmjit::x86::qword_ptr(rax), fetch_clock_register);
    return failure;
}

void Compiler::tick_to(unsigned part) {
    if (!step().fetch.moves_clock) return;
    advance_clock(a_, fetch_timestamp(retired_, part));
    ticks_ = fetch_timestamp(retired_, part);
}

}  // namespace cutaway::accelerator::x64
