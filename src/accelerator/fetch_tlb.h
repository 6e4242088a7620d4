// The soft TLB's counterpart for instruction fetches.
//
// Compiled code knows the page and line that it fetches from, so it need not search. Each page of code has a row of
// entries in Context::fetch_tlb. The first points to the page's timestamp in the iTLB, and the others to its lines'
// timestamps in the L1i, so a hit is two stores. An entry is null unless a fetch is sure to hit. A page that is no
// longer current has only null entries, which also keeps stale compiled code from running.
#pragma once

#include "accelerator/first_level.h"

namespace cutaway::accelerator {

class FetchTlb {
public:
    FetchTlb(Context& context, const CodeShape& shape, MissQueue& queue)
        : first_level(context, queue), context_(context), shape_(shape), queue_(queue) {}

    void attach(Hardware& hardware);
    void forget(const CodePage& page);
    void clear();

    // The instruction's pages must be current. These need the first level to be copied, or nothing to be modelled.
    void fetch(InstructionRecord& instruction, u64 time);
    void fetch_and_fill(InstructionRecord& instruction, u64 time);

    FirstLevel<Itlb, L1i> first_level;

private:
    WITH_HOST_VECTORS void fetch_usual_lines(InstructionRecord& instruction, u64 time);
    template <bool IsUsual>
    void fetch_lines(InstructionRecord& instruction, u64 time);
    template <bool IsUsual>
    void fetch_line(const CodePage& page, VirtAddr line, u64 now, Costs& costs);

    Context& context_;
    const CodeShape& shape_;
    MissQueue& queue_;
    bool is_usual_ = false;
    size_t entries_used_ = 0;
};

inline void FetchTlb::fetch(InstructionRecord& instruction, u64 time) {
    u64* page_timestamp = context_.fetch_tlb[shape_.page_entry(*instruction.page)];
    u64* line_timestamp = context_.fetch_tlb[shape_.line_entry(*instruction.page, instruction.address)];
    const bool spans_lines = (instruction.address.value ^ instruction.last_byte().value) >> shape_.code_line_bits != 0;
    if (page_timestamp == nullptr || line_timestamp == nullptr || spans_lines) return fetch_and_fill(instruction, time);
    *page_timestamp = *line_timestamp = fetch_timestamp(time, 0);
}

}  // namespace cutaway::accelerator
