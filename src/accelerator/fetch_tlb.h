// The soft TLB's counterpart for instruction fetches.
//
// Compiled code knows the page and line that it fetches from, so it need not search. Each page of code has a row of
// entries in Context::fetch_tlb. The first points to the page's timestamp in the iTLB, and the others to its lines'
// timestamps in the L1i, so a hit is two stores. An entry is null unless a fetch is sure to hit. A page that is no
// longer current has only null entries, which also keeps stale compiled code from running.
#pragma once

#include "accelerator/first_level.h"

namespace cutaway::accelerator {

// What compiled code says of a line that it could not find.
struct LineFetch {
    size_t entry;
    Costs* costs;
};

class FetchTlb {
public:
    FetchTlb(Context& context, const CodeShape& shape, MissQueue& queue)
        : first_level(context, queue), context_(context), shape_(shape), queue_(queue) {}

    void attach(Hardware& hardware);
    void forget(const CodePage& page);
    void clear();
    void switch_core(u32 core);

    // The instruction's pages must be current. This needs the first level to be copied, or a CodeShape::fetch_toll.
    void fetch_and_fill(BlockInstruction instruction, u64 time);

    // For a line whose entry is null, in a page whose entry is not. It cannot fail.
    void (*fill_line_entry)(FetchTlb& self, const LineFetch& fetch, u64 now) = nullptr;

    FirstLevel<Itlb, L1i> first_level;

private:
    void point(size_t entry, FastCache::Way way);
    void clear_entry_of(FastCache::Way way) { context_.fetch_tlb[way.entry()] = nullptr; }
    void fill_page_entry(const CodePage& page, u64 now, Costs& costs);
    template <Path P>
    static void fill_line(FetchTlb& self, const LineFetch& fetch, u64 now);
    template <Path P>
    WITH_HOST_VECTORS static void fill_line_with_vectors(FetchTlb& self, const LineFetch& fetch, u64 now);

    Context& context_;
    const CodeShape& shape_;
    MissQueue& queue_;
    std::vector<Frame> frames_;  // by the page's number, for each that has had an entry
    size_t row_length_ = 0;      // that those entries were made with

    // The entries that have been made in this core's turn. If there were too many to list, its ways name them all.
    static constexpr size_t most_listed = 256;
    std::vector<u32> made_in_turn_;
};

}  // namespace cutaway::accelerator
