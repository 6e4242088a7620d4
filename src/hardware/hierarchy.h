// The memory hierarchy (CS:APP 6.3 and 6.4.5): small quick caches above large slow ones, and the TLBs beside them.
//
//     instructions:  L1i --+
//                          +-- L2 -- L3 -- memory
//     data:          L1d --+
//
// An access starts at a first level. Each level that misses asks the one below, and the CPU stalls for the latency of
// every level that is asked. On the way back each of them takes the block in, which may evict another. No level needs
// to hold what the ones above it hold, and a machine may lack any of them.
//
// Two policies say what a level does with a store:
//
//     when it hits     write-back          the line becomes dirty, and goes down only when it is evicted
//                      write-through       the store goes down at once, and the line stays clean
//     when it misses   write-allocate      the block is read in first, and then the store hits
//                      no-write-allocate   the store goes on to the level below, and this one stays as it is
//
// Lines written back, and stores written through, go down by a write buffer, a queue that the CPU does not wait for.
// So they stall nothing, and they count as write-backs of the level that they leave, not as accesses of the next.
#pragma once

#include "hardware/miss_classifier.h"
#include "hardware/tlb.h"

namespace cutaway {

class Hierarchy {
public:
    explicit Hierarchy(const HierarchyConfig& config);

    const HierarchyConfig& config() const { return config_; }

    Tlbs tlbs;

    // Null for a level that the machine lacks.
    Cache* cache(CacheLevel level) { return levels_[level] ? &levels_[level]->cache : nullptr; }
    const Cache* cache(CacheLevel level) const { return levels_[level] ? &levels_[level]->cache : nullptr; }
    MissClassifier* classifier(CacheLevel level) {
        return levels_[level] && levels_[level]->classifier ? &*levels_[level]->classifier : nullptr;
    }

    // Starts at the L1i or the L1d, and says which level had the block. Misses and stalls are added to `costs`, as well
    // as to the totals. A load or store that spans two lines counts as at most one miss of the L1d, so its second part
    // has `counts_miss` off if the first missed.
    Miss::Data look_up(CacheLevel first, PhysAddr address, bool writes, Costs& costs, bool counts_miss = true);

    // Whether look_up() would change nothing, since the block is the newest of its set already. Most accesses are so.
    bool is_newest(CacheLevel first, PhysAddr address, bool writes) const {
        const std::optional<Level>& level = levels_[first];
        if (!level || level->classifier) return false;
        const u64 block = address.value >> level->line_bits;
        const Cache::Line& line = level->cache.newest(block);
        return line.block == block && (!writes || line.state == Cache::State::Dirty);
    }

    // The steps of look_up(), and its counting.
    void count_accesses(CacheLevel level, u64 count) {
        levels_[level]->statistics.accesses += count;
        stall_cycles_ += count * levels_[level]->config.latency;
    }
    void count_memory_access(Costs& costs, u64 times = 1) { stall(times * config_.memory_latency, costs); }
    void count_write_backs(CacheLevel level, u64 count) { levels_[level]->statistics.writebacks += count; }
    void count_miss(CacheLevel level, Costs& costs, u64 times = 1) {
        levels_[level]->statistics.misses += times;
        costs.cache_misses[level] += times;
    }
    void count_kind(CacheLevel level, MissKind kind, u64 times = 1);
    Miss::Data ask_below(CacheLevel above, PhysAddr address, bool writes, Costs& costs);
    void write_below(CacheLevel above, PhysAddr address);

    // Each load or store counts once, however many lines it spans. Each instruction that retires is one fetch.
    u64 data_accesses = 0;

    u64 stall_cycles() const { return stall_cycles_ + tlbs.stall_cycles(); }  // below the first levels
    Costs totals(u64 instructions) const;
    CacheStatistics statistics(CacheLevel level, u64 instructions) const;
    CacheStatistics statistics(TlbLevel level, u64 instructions) const;

    bool operator==(const Hierarchy&) const = default;

private:
    struct Level {
        Level(const CacheConfig& config, bool classifies);

        bool operator==(const Level& other) const { return cache == other.cache && statistics == other.statistics; }

        Cache cache;
        CacheConfig config;
        unsigned line_bits;
        CacheStatistics statistics;
        std::optional<MissClassifier> classifier;
    };

    std::optional<CacheLevel> below(CacheLevel level) const;
    Miss::Data access(CacheLevel level, PhysAddr address, bool writes, Costs& costs, bool counts_miss);
    Cache::Line& fill(CacheLevel level, u64 block);
    void classify(CacheLevel level, u64 block, bool counts_miss);
    void write(CacheLevel level, Cache::Line& line, PhysAddr address);
    void stall(u64 cycles, Costs& costs) {
        stall_cycles_ += cycles;
        costs.stall_cycles += cycles;
    }

    HierarchyConfig config_;
    std::array<std::optional<Level>, cache_names.size()> levels_;
    u64 stall_cycles_ = 0;
};

inline void Hierarchy::count_kind(CacheLevel level, MissKind kind, u64 times) {
    CacheStatistics& statistics = levels_[level]->statistics;
    switch (kind) {
    case MissKind::Cold: statistics.cold += times; break;
    case MissKind::Conflict: statistics.conflict += times; break;
    case MissKind::Capacity: statistics.capacity += times; break;
    }
}

// Every fetch and every access pays for the first level, so those stalls are added afterwards, all at once.
void add_first_level_stalls(const HierarchyConfig& config, Costs& costs);

}  // namespace cutaway
