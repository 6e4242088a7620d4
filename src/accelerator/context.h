// What the accelerator works on while it runs. Compiled code reaches all of it by offsets from one host register.
// It is large, but starts as zeros and takes host memory only where it is touched.
#pragma once

#include "accelerator/fast_cache.h"
#include "accelerator/timing_wheel.h"
#include "cpu/accelerator.h"

namespace cutaway::accelerator {

using interpreter::Block;
using interpreter::BlockCache;
using interpreter::BlockInstruction;
using interpreter::CodePage;
using interpreter::RegionExit;

// An entry of the soft TLB, for one line of virtual memory; see soft_tlb.h. An access may use it if its address, less
// the start for that kind of access, is within the line.
struct SoftTlbEntry {
    // To forbid stores, one of these bits of their start is flipped. No address with this entry's index can match then.
    static constexpr u32 is_read_only = page_size;
    static constexpr u32 is_clean = 2 * page_size;

    u64 readable_start;
    u64 writable_start;
    u8* host;
    u32 line_timestamp;  // these two are offsets from Context::base()
    u32 page_timestamp;
};

// Without a model of caches an entry is for a whole page, and there is one for each of the walked pages below.
constexpr size_t soft_tlb_lines = 4096;
constexpr size_t walked_page_count = 1 << 18;  // enough for a gigabyte

// The soft TLB lies just before the Context, where the shortest instructions reach it. An entry's index counts back
// from there, so 0 names none.
constexpr size_t soft_tlb_bytes = walked_page_count * sizeof(SoftTlbEntry);

constexpr size_t soft_tlb_index(VirtAddr address, unsigned line_bits, size_t size = soft_tlb_lines) {
    return size - (address.value >> line_bits & (size - 1));
}

inline SoftTlbEntry& entry_before(void* end_of_table, size_t index) {
    return *(static_cast<SoftTlbEntry*>(end_of_table) - index);
}

// What a page walk found. Repeating the walk would change nothing, as its accessed and dirty bits are set.
struct WalkedPage {
    static constexpr u64 none = ~u64{0};        // zeros match no page either, except in entry 0
    static constexpr u64 stray = u64{1} << 63;  // marks the number of a page that compiled code expects elsewhere

    bool is_for(VirtAddr address) const { return (number & ~stray) == address.page_number(); }
    bool is_stray() const { return (number & stray) != 0; }
    bool is_writable() const { return no_stores != SoftTlbEntry::is_read_only; }

    u64 number;
    u8* host;
    PhysAddr physical;
    u32 no_stores;  // SoftTlbEntry::is_read_only, or else is_clean
    u32 tlb_way;    // if the dTLB has the page, it is in the way at this offset from Context::base()
};

// See miss_queue.h.
struct MissRequest {
    u64 address;
    Costs* costs;  // of the instruction that missed, or null for a line that is written back
};

struct MissQueueEnds {
    MissRequest* next_page;
    MissRequest* next_line;
    i64 room;  // for so many more accesses
};

// What SoftTlb shares with a back end that handles some misses by itself.
struct QuickMissState {
    u64 tlb_misses;  // these three are yet to be added to the hierarchy's totals
    u64 line_misses;
    u64 conflict_misses;     // the other misses of lines are capacity misses
    u32 line_without_entry;  // these three are for SoftTlb::is_worth_an_entry()
    i64 entries_after_page_misses;
    i64 entries_after_line_misses;
    const void* safepoint;  // of the access under way
};

// What such a back end needs to know of the running core, once there are several.
struct CoreState {
    u64 offset;  // of its copies, in each FastCache::Storage
    const SnoopFilter::Rights* rights;
    u64 rights_count;
    const u64* watched_blocks;  // see SharingMonitor::blocks()
    std::array<u64, SharingMonitor::places> no_blocks;
};

// What a LazyClassifier shares with such a back end.
struct ClassifierState {
    static constexpr u64 most_arrivals = 256;

    u64* last_uses;  // for each block; zero for one that it has never met
    u64 oldest_use;  // a block is held unless its last use was before this
    u64 arrival_count;
    std::array<TimingWheel::Entry, most_arrivals> arrivals;
};

// Where an indirect jump finds compiled code without asking the CPU's loop.
struct JumpTarget {
    u64 address;
    const u8* code;
};
constexpr size_t jump_target_count = 32768;

constexpr size_t jump_target_index(VirtAddr address) {
    return address.value / 4 % jump_target_count;
}

constexpr size_t flat_places = 1 << (32 - page_bits);
constexpr size_t spill_count = 512;
constexpr size_t most_side_exits = 1 << 20;
constexpr size_t fetch_tlb_size = 1 << 21;

struct Context {
    interpreter::RunState state;  // first, so that a slot of the IR is an offset into the Context

    // A host guesses from the low bits of their offsets whether a load reads what a store has just written: AMD's from
    // 10 bits, Intel's from 12. A wrong guess is slow. Compiled code reads what follows just after it has stored the
    // guest's registers, so the gap gives the two different low bits. For the tables, see x64::table_entry().
    alignas(page_size) std::array<u8, 0xec0> gap;

    u64 fetch_clock;  // compiled code keeps the time as a fetch_timestamp()
    u64 clock_limit;  // it begins no further trace after that
    u64 data_clock;   // ticks for each line that a load or store touches
    MissQueueEnds miss_queue;
    QuickMissState quick;
    u64 unused_timestamp;  // for a machine without caches
    Costs unused_costs;

    // For the back end alone.
    u64 stack_base;
    u64 stack_limit;
    u64 host_float_control;
    u64 end_of_lower_half;  // of the canonical addresses
    u64 trap_address;
    std::array<u64, 16> saved_integers;
    std::array<Vector, spill_count> spills;
    std::array<Vector, 16> saved_vectors;
    std::array<Vector, 3> operands;  // of an operation that the host has no instruction for
    std::array<JumpTarget, jump_target_count> jump_targets;

    CoreState core;
    std::array<ClassifierState, 2> first_classifiers;                 // the L1i's and the L1d's
    alignas(page_size) std::array<FastCache::Storage, 2> first_tlbs;  // the iTLB's and the dTLB's
    std::array<FastCache::Storage, 2> first_caches;
    std::array<WalkedPage, walked_page_count> walked_pages;  // direct-mapped
    std::array<u64*, 1 + fetch_tlb_size> fetch_tlb;          // see fetch_tlb.h; entry 0 is a spare
    std::array<u64, most_side_exits> exit_counts;

    // Without caches: by its place in the flat window, the number of each walked page that may be read, or written.
    std::array<std::array<u64, flat_places>, 2> flat_pages;

    // The host's register points this far in, so that one signed byte reaches both the guest's registers and the soft
    // TLB.
    static constexpr i32 bias = 96;
    u8* base() { return reinterpret_cast<u8*>(this) + bias; }
    u32 offset_of(const u64* word) { return reinterpret_cast<const u8*>(word) - base(); }
    u64& word_at(u32 offset) { return *reinterpret_cast<u64*>(base() + offset); }
};

// The timestamp for the fetch of one line of an instruction, which spans at most five.
constexpr u64 timestamps_per_fetch = 8;

constexpr u64 fetch_timestamp(u64 time, unsigned part) {
    return time * timestamps_per_fetch + part;
}

}  // namespace cutaway::accelerator
