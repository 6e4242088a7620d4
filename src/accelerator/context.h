// What the accelerator works on while it runs. Compiled code reaches all of it by offsets from one host register.
// It is large, but starts as zeros and takes host memory only where it is touched.
#pragma once

#include "accelerator/fast_cache.h"
#include "cpu/accelerator.h"

namespace cutaway::accelerator {

using interpreter::Block;
using interpreter::BlockCache;
using interpreter::CodePage;
using interpreter::InstructionRecord;
using interpreter::LiftedRegion;
using interpreter::RegionExit;

// An entry of the soft TLB, for one line of virtual memory; see soft_tlb.h. An access may use it if its address, less
// the start for that kind of access, is within the line.
struct SoftTlbEntry {
    u64 readable_start;
    u64 writable_start;
    u8* host;
    u32 line_timestamp;  // these two are offsets in the Context
    u32 page_timestamp;
};
constexpr size_t soft_tlb_size = 4096;

constexpr size_t soft_tlb_index(VirtAddr address, unsigned line_bits) {
    return 1 + (address.value >> line_bits) % soft_tlb_size;
}

// What a page walk found. Repeating the walk would change nothing, as its accessed and dirty bits are set.
struct WalkedPage {
    static constexpr u64 none = ~u64{0};  // zeros match no page either, except in entry 0

    u64 number;
    u8* host;
    PhysAddr physical;
    bool is_writable;
};
constexpr size_t walked_page_count = 1 << 18;  // enough for a gigabyte

// Where an indirect jump finds compiled code without asking the CPU's loop.
struct JumpTarget {
    u64 address;
    const u8* code;
};
constexpr size_t jump_target_count = 16384;

constexpr size_t jump_target_index(VirtAddr address) {
    return address.value / 4 % jump_target_count;
}

constexpr size_t spill_count = 512;
constexpr size_t most_side_exits = 1 << 20;
constexpr size_t fetch_tlb_size = 1 << 21;

struct Context {
    interpreter::RunState state;  // first, so that a slot of the IR is an offset into the Context
    u64 data_clock;               // ticks for each line that a load or store touches
    u64 unused_timestamp;         // refreshed in place of one that hits must not change

    // For the back end alone.
    u64 stack_base;
    u64 stack_limit;
    u64 host_float_control;
    u64 trap_address;
    std::array<u64, 16> saved_integers;
    std::array<Vector, 16> saved_vectors;
    std::array<Vector, spill_count> spills;
    std::array<JumpTarget, jump_target_count> jump_targets;

    // Entry 0 of both TLBs is a spare. A way that has no entry names that one, so clearing it needs no branch.
    alignas(host_line_size) std::array<SoftTlbEntry, 1 + soft_tlb_size> soft_tlb;
    alignas(host_line_size) std::array<FastCache::Storage, 2> first_tlbs;  // the iTLB's and the dTLB's
    std::array<FastCache::Storage, 2> first_caches;
    std::array<WalkedPage, walked_page_count> walked_pages;  // direct-mapped
    std::array<u64*, 1 + fetch_tlb_size> fetch_tlb;          // see fetch_tlb.h
    std::array<u64, most_side_exits> exit_counts;

    u32 offset_of(const u64* word) const {
        return reinterpret_cast<const u8*>(word) - reinterpret_cast<const u8*>(this);
    }
    u64& word_at(u32 offset) { return *reinterpret_cast<u64*>(reinterpret_cast<u8*>(this) + offset); }
};

// The timestamp for the fetch of one line of an instruction, which spans at most five.
constexpr u64 timestamps_per_fetch = 8;

constexpr u64 fetch_timestamp(u64 time, unsigned part) {
    return time * timestamps_per_fetch + part;
}

// What follows for compiled code from the CPU's assumptions.
struct CodeShape {
    CodeShape() = default;
    explicit CodeShape(const CodeAssumptions& assumptions)
        : is_modelled(assumptions.hierarchy.is_modelled()),
          data_line_bits(assumptions.hierarchy.line_bits(L1d)),
          code_line_bits(assumptions.hierarchy.line_bits(L1i)),
          fetches_every_instruction(is_modelled &&
                                    !(assumptions.hierarchy.caches[L1i] && assumptions.hierarchy.tlbs[Itlb])),
          classifies_misses(assumptions.hierarchy.classify_misses),
          reports_calls(assumptions.reports_calls),
          has_watchpoints(assumptions.has_watchpoints),
          has_rewriters(!assumptions.rewriters.empty()) {}

    // Each page of code has a row in Context::fetch_tlb: an entry for the page, and then one for each line.
    size_t row_length() const { return 1 + (page_size >> code_line_bits); }
    size_t page_entry(const CodePage& page) const { return 1 + page.number * row_length(); }
    size_t line_entry(const CodePage& page, VirtAddr byte) const {
        return page_entry(page) + 1 + (byte.page_offset() >> code_line_bits);
    }
    bool has_room_for(size_t pages) const { return (pages + 2) * row_length() <= fetch_tlb_size; }  // a block adds two

    bool is_modelled = false;
    unsigned data_line_bits = page_bits;
    unsigned code_line_bits = page_bits;

    // With an L1i and an iTLB, a second fetch from the same line changes nothing, and is left out.
    bool fetches_every_instruction = false;
    bool classifies_misses = false;
    bool reports_calls = false;
    bool has_watchpoints = false;
    bool has_rewriters = false;
};

}  // namespace cutaway::accelerator
