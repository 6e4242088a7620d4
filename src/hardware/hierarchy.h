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
// Each core has its own L1s, L2 and TLBs, and all share the L3. bus.h tells how they are kept from disagreeing. The
// figures here are those of all cores together.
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
    explicit Hierarchy(const HierarchyConfig& config, u32 cores = 1);

    const HierarchyConfig& config() const { return config_; }

    u32 core_count() const { return cores_.count(); }
    u32 running_core() const { return cores_.running_core(); }
    void switch_core(u32 core);

    Tlbs tlbs;

    // Null for a level that the machine lacks, and for a core that has never run. The default is the running core.
    Cache* cache(CacheLevel level, u32 core) {
        Level* const found = find_level(level, core);
        return found != nullptr ? &found->cache : nullptr;
    }
    Cache* cache(CacheLevel level) { return cache(level, running_core()); }
    const Cache* cache(CacheLevel level, u32 core) const { return const_cast<Hierarchy*>(this)->cache(level, core); }
    const Cache* cache(CacheLevel level) const { return cache(level, running_core()); }
    MissClassifier* classifier(CacheLevel level, u32 core);
    MissClassifier* classifier(CacheLevel level) { return classifier(level, running_core()); }

    // Starts at the L1i or the L1d, and says which level had the block. Misses and stalls are added to `costs`, as well
    // as to the totals. A load or store that spans two lines counts as at most one miss of the L1d, so its second part
    // has `counts_miss` off if the first missed.
    Miss::Data look_up(CacheLevel first, PhysAddr address, bool writes, Costs& costs, bool counts_miss = true);

    // Whether look_up() would change nothing, since the block is the newest of its set already. Most accesses are so.
    bool is_newest(CacheLevel first, PhysAddr address, bool writes) const {
        const std::optional<Level>& level = cores_.running()[first];
        if (!level || level->classifier) return false;
        const u64 block = address.value >> level->line_bits;
        const Cache::Line& line = level->cache.newest(block);
        return line.block == block && (!writes || line.state == Cache::State::Dirty);
    }

    // The steps of look_up(), and its counting.
    void count_accesses(CacheLevel level, u64 count) {
        statistics_[level].accesses += count;
        stall_cycles_ += count * config_.caches[level]->latency;
    }
    void count_memory_access(Costs& costs, u64 times = 1) { stall(times * config_.memory_latency, costs); }
    void count_write_backs(CacheLevel level, u64 count) { statistics_[level].writebacks += count; }
    void count_miss(CacheLevel level, Costs& costs, u64 times = 1) {
        statistics_[level].misses += times;
        costs.cache_misses[level] += times;
    }
    void stall(u64 cycles, Costs& costs) {
        stall_cycles_ += cycles;
        costs.stall_cycles += cycles;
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

        bool operator==(const Level& other) const { return cache == other.cache; }

        Cache cache;
        CacheConfig config;
        unsigned line_bits;
        std::optional<MissClassifier> classifier;
    };

    using OwnLevels = std::array<std::optional<Level>, L3>;  // those above the L3

    std::optional<Level> make_level(CacheLevel level) const;
    OwnLevels make_own_levels() const { return {make_level(L1i), make_level(L1d), make_level(L2)}; }
    Level& level_at(CacheLevel level) { return level == L3 ? *l3_ : *cores_.running()[level]; }
    Level* find_level(CacheLevel level, u32 core) {
        if (!config_.caches[level]) return nullptr;
        if (level == L3) return &*l3_;
        return cores_.of(core) != nullptr ? &*(*cores_.of(core))[level] : nullptr;
    }

    std::optional<CacheLevel> below(CacheLevel level) const;
    Miss::Data access(CacheLevel level, PhysAddr address, bool writes, Costs& costs, bool counts_miss);
    Cache::Line& fill(CacheLevel level, u64 block);
    void classify(CacheLevel level, u64 block, bool counts_miss);
    void write(CacheLevel level, Cache::Line& line, PhysAddr address);

    HierarchyConfig config_;
    PerCore<OwnLevels> cores_;
    std::optional<Level> l3_;
    std::array<CacheStatistics, cache_names.size()> statistics_;
    u64 stall_cycles_ = 0;
};

inline void Hierarchy::count_kind(CacheLevel level, MissKind kind, u64 times) {
    CacheStatistics& statistics = statistics_[level];
    switch (kind) {
    case MissKind::Cold: statistics.cold += times; break;
    case MissKind::Conflict: statistics.conflict += times; break;
    case MissKind::Capacity: statistics.capacity += times; break;
    case MissKind::Coherence: statistics.coherence += times; break;
    }
}

// Every fetch and every access pays for the first level, so those stalls are added afterwards, all at once.
void add_first_level_stalls(const HierarchyConfig& config, Costs& costs);

}  // namespace cutaway
