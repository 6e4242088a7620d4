// The TLBs and caches between the CPU and RAM.
//
//   instructions:  iTLB -+- L2 TLB - page walk        L1i -+- L2 - L3 - memory
//   data:          dTLB -+                            L1d -+
//
// No level needs to hold what the ones above it hold. Lines written back, and stores written through, go down by a
// write buffer: they stall nothing and count as write-backs of the level they leave, not as accesses of the next.
#pragma once

#include "hardware/backlog.h"
#include "hardware/cache.h"
#include "hardware/costs.h"
#include "hardware/miss_classifier.h"

namespace cutaway {

struct CacheStatistics {
    u64 accesses = 0;
    u64 misses = 0;
    u64 writebacks = 0;
    u64 cold = 0;  // these three only when misses are classified
    u64 conflict = 0;
    u64 capacity = 0;

    bool operator==(const CacheStatistics&) const = default;
};

// What compiled code counted while it handled first-level misses itself.
struct MissTally {
    Costs misses;  // only those; it adds stalls to Hierarchy::stall_cycles() at once
    std::array<u64, cache_names.size()> writebacks{};
    u64 second_lines = 0;
};

class Hierarchy {
public:
    explicit Hierarchy(const HierarchyConfig& config);

    const HierarchyConfig& config() const { return config_; }
    bool is_modelled() const { return is_modelled_; }

    // Null for a level that is absent.
    Cache* cache(CacheLevel level) { return caches_[level] ? &caches_[level]->lines : nullptr; }
    Cache* tlb(TlbLevel level) { return tlbs_[level] ? &tlbs_[level]->pages : nullptr; }
    const Cache* cache(CacheLevel level) const { return caches_[level] ? &caches_[level]->lines : nullptr; }
    const Cache* tlb(TlbLevel level) const { return tlbs_[level] ? &tlbs_[level]->pages : nullptr; }

    // What a look-up did at the first level.
    struct Outcome {
        u32 way = Cache::absent;  // where the line or page now is
        bool missed = false;
        bool walks = false;  // it missed every TLB
    };

    // These start at a first level and go down as far as they must. They add misses and stalls to `costs` as well as
    // to the totals. `now` comes from one of the clocks below. An access that spans two lines counts as one access
    // and at most one first-level miss, so its second part has `counts_miss` off if the first missed.
    Outcome look_up_page(TlbLevel first, u64 page, u64 now, Costs& costs);
    Outcome look_up_line(CacheLevel first, PhysAddr address, bool writes, u64 now, Costs& costs,
                         bool counts_miss = true);
    void read_page_table_entry(PhysAddr address, Costs& costs) { descend(L2, address, false, costs); }

    void invalidate_page(u64 page);
    void flush_tlbs();

    // The engine advances these, since it handles first-level hits itself.
    u64 fetch_clock = 1;
    u64 data_clock = 0;    // ticks before each line that a data access touches
    u64 second_lines = 0;  // ticks that were not the first of their access
    u64 lower_clock = 0;   // ticks before each use of a level below the first
    void add(const MissTally& tally);

    // Compiled code adds to the backlog. It is served in order, and before any other use of the L3.
    Backlog backlog;
    void catch_up() {
        if (backlog.count != 0) serve_backlog();
    }

    // It changes with every miss that costs anything, so compiled code can watch it to learn of them.
    const u64& stall_cycles() const { return stall_cycles_; }
    u64& stall_cycles() { return stall_cycles_; }

    Costs totals(u64 instructions) const;
    CacheStatistics statistics(CacheLevel level, u64 instructions) const;
    CacheStatistics statistics(TlbLevel level, u64 instructions) const;

    bool operator==(const Hierarchy& other) const;

private:
    struct CacheUnit {
        CacheUnit(const CacheConfig& config, bool classifies);

        Cache lines;
        CacheConfig config;
        unsigned line_bits;
        CacheStatistics statistics;
        std::optional<MissClassifier> classifier;
    };

    struct TlbUnit {
        Cache pages;
        u32 latency = 0;
        CacheStatistics statistics;
    };

    static constexpr unsigned below(unsigned level) { return level < L2 ? unsigned{L2} : level + 1; }

    bool look_up_in_tlb(TlbLevel level, u64 page, u64 now, Costs& costs, u32& way);
    void descend(unsigned level, PhysAddr address, bool writes, Costs& costs);
    u32 serve_miss(unsigned level, PhysAddr address, bool writes, u64 now, Costs& costs);
    u32 make_room(unsigned level, u64 block, u64 now);
    void write_line(unsigned level, u32 way, PhysAddr address);
    void pass_write_down(unsigned from, PhysAddr address);
    void accept_write(unsigned level, PhysAddr address);
    void serve_backlog();
    static void classify(CacheUnit& unit, u64 block, bool missed);

    void stall(u64 cycles, Costs& costs) {
        costs.stall_cycles += cycles;
        stall_cycles_ += cycles;
    }

    HierarchyConfig config_;
    bool is_modelled_ = false;
    std::array<std::optional<CacheUnit>, cache_names.size()> caches_;
    std::array<std::optional<TlbUnit>, tlb_names.size()> tlbs_;
    u64 stall_cycles_ = 0;
};

// Every fetch and every access pays for the first level, so those stalls are added afterwards, all at once.
void add_first_level_stalls(const HierarchyConfig& config, Costs& costs);

// The first-level look-ups are inline because a memory-bound program spends most of its time in them.

[[gnu::always_inline]] inline bool Hierarchy::look_up_in_tlb(TlbLevel level, u64 page, u64 now, Costs& costs,
                                                             u32& way) {
    TlbUnit& unit = *tlbs_[level];
    way = unit.pages.find(page);
    if (way != Cache::absent) {
        unit.pages.refresh(way, now);
        return true;
    }
    unit.statistics.misses++;
    costs.tlb_misses[level]++;
    way = unit.pages.choose_victim(page);
    unit.pages.fill(way, page, now);
    return false;
}

[[gnu::always_inline]] inline Hierarchy::Outcome Hierarchy::look_up_page(TlbLevel first, u64 page, u64 now,
                                                                         Costs& costs) {
    u32 way = Cache::absent;
    if (tlbs_[first] && look_up_in_tlb(first, page, now, costs, way)) return {way};
    if (std::optional<TlbUnit>& second = tlbs_[L2Tlb]) {
        u32 second_way = 0;
        stall(second->latency, costs);
        second->statistics.accesses++;
        if (look_up_in_tlb(L2Tlb, page, ++lower_clock, costs, second_way)) return {way, true};
    }
    stall(config_.walk_latency, costs);
    return {way, true, true};
}

[[gnu::always_inline]] inline u32 Hierarchy::make_room(unsigned level, u64 block, u64 now) {
    CacheUnit& unit = *caches_[level];
    const u32 way = unit.lines.choose_victim(block);
    const Cache::Line victim = unit.lines.line(way);
    unit.lines.fill(way, block, now);
    if (victim.state == Cache::State::Dirty) pass_write_down(level, PhysAddr(victim.block << unit.line_bits));
    return way;
}

[[gnu::always_inline]] inline u32 Hierarchy::serve_miss(unsigned level, PhysAddr address, bool writes, u64 now,
                                                        Costs& costs) {
    const CacheUnit& unit = *caches_[level];
    const bool allocates = !writes || unit.config.write_allocate;
    descend(below(level), address, !allocates, costs);
    return allocates ? make_room(level, address.value >> unit.line_bits, now) : Cache::absent;
}

[[gnu::always_inline]] inline void Hierarchy::write_line(unsigned level, u32 way, PhysAddr address) {
    if (caches_[level]->config.write_back) {
        caches_[level]->lines.mark_dirty(way);
    } else {
        pass_write_down(level, address);
    }
}

[[gnu::always_inline]] inline Hierarchy::Outcome Hierarchy::look_up_line(CacheLevel first, PhysAddr address,
                                                                         bool writes, u64 now, Costs& costs,
                                                                         bool counts_miss) {
    if (!caches_[first]) [[unlikely]] {
        descend(below(first), address, writes, costs);
        return {};
    }
    CacheUnit& unit = *caches_[first];
    const u64 block = address.value >> unit.line_bits;
    u32 way = unit.lines.find(block);
    const bool missed = way == Cache::absent;
    if (unit.classifier) [[unlikely]] {
        classify(unit, block, missed && counts_miss);
    }
    if (missed) {
        unit.statistics.misses += counts_miss ? 1 : 0;
        costs.cache_misses[first] += counts_miss ? 1 : 0;
        way = serve_miss(first, address, writes, now, costs);
    } else {
        unit.lines.refresh(way, now);
    }
    if (writes && way != Cache::absent) write_line(first, way, address);
    return {way, missed};
}

}  // namespace cutaway
