#include "hardware/hierarchy.h"

#include "base/error.h"

namespace cutaway {

Hierarchy::Level::Level(const CacheConfig& config, bool classifies)
    : cache(config.sets(), config.ways, config.replacement), config(config), line_bits(std::countr_zero(config.line)) {
    if (classifies) classifier.emplace(config.size / config.line);
}

Hierarchy::Hierarchy(const HierarchyConfig& config, u32 cores)
    : tlbs(config, cores), config_(config), cores_(cores, make_own_levels()), l3_(make_level(L3)) {}

std::optional<Hierarchy::Level> Hierarchy::make_level(CacheLevel level) const {
    const std::optional<CacheConfig>& cache = config_.caches[level];
    if (!cache) return std::nullopt;
    invariant(!find_fault(*cache), "an impossible cache was not refused");
    return Level(*cache, config_.classify_misses);
}

void Hierarchy::switch_core(u32 core) {
    cores_.switch_to(core, [this] { return make_own_levels(); });
    tlbs.switch_core(core);
}

MissClassifier* Hierarchy::classifier(CacheLevel level, u32 core) {
    Level* const found = find_level(level, core);
    return found != nullptr && found->classifier ? &*found->classifier : nullptr;
}

// Below the last cache there is no level, only memory.
inline std::optional<CacheLevel> Hierarchy::below(CacheLevel level) const {
    if (level < L2 && config_.caches[L2]) return L2;
    if (level < L3 && config_.caches[L3]) return L3;
    return std::nullopt;
}

// Takes a block in. This is where a line is evicted.
inline Cache::Line& Hierarchy::fill(CacheLevel level, u64 block) {
    const auto [line, victim] = level_at(level).cache.insert(block);
    if (victim.state == Cache::State::Dirty) write_below(level, PhysAddr(victim.block << level_at(level).line_bits));
    return line;
}

inline void Hierarchy::write(CacheLevel level, Cache::Line& line, PhysAddr address) {
    if (level_at(level).config.write_back) {
        line.state = Cache::State::Dirty;
    } else {
        write_below(level, address);
    }
}

// What one level does with one access.
[[gnu::always_inline]] inline Miss::Data Hierarchy::access(CacheLevel level, PhysAddr address, bool writes,
                                                           Costs& costs, bool counts_miss) {
    constexpr std::array found_in = {Miss::Data::FirstLevel, Miss::Data::FirstLevel, Miss::Data::L2, Miss::Data::L3};
    Level& here = level_at(level);
    const u64 block = address.value >> here.line_bits;
    Cache::Line* line = here.cache.use(block);
    if (here.classifier) classify(level, block, line == nullptr && counts_miss);

    Miss::Data source = found_in[level];
    if (line == nullptr) {
        if (counts_miss) count_miss(level, costs);
        if (writes && !here.config.write_allocate) return ask_below(level, address, true, costs);
        source = ask_below(level, address, false, costs);
        line = &fill(level, block);
    }
    if (writes) write(level, *line, address);
    return source;
}

Miss::Data Hierarchy::look_up(CacheLevel first, PhysAddr address, bool writes, Costs& costs, bool counts_miss) {
    if (!config_.caches[first]) return ask_below(first, address, writes, costs);
    return access(first, address, writes, costs, counts_miss);
}

Miss::Data Hierarchy::ask_below(CacheLevel above, PhysAddr address, bool writes, Costs& costs) {
    const std::optional<CacheLevel> level = below(above);
    if (!level) {
        count_memory_access(costs);
        return Miss::Data::Memory;
    }
    count_accesses(*level, 1);
    costs.stall_cycles += level_at(*level).config.latency;
    return access(*level, address, writes, costs, true);
}

// The data goes to the first level below that has its block or allocates for it, or else to memory.
void Hierarchy::write_below(CacheLevel above, PhysAddr address) {
    count_write_backs(above, 1);
    for (std::optional<CacheLevel> level = below(above); level; level = below(*level)) {
        Level& here = level_at(*level);
        const u64 block = address.value >> here.line_bits;
        Cache::Line* line = here.cache.use(block);
        if (line == nullptr && !here.config.write_allocate) continue;
        if (here.classifier) classify(*level, block, false);
        return write(*level, line != nullptr ? *line : fill(*level, block), address);
    }
}

void Hierarchy::classify(CacheLevel level, u64 block, bool counts_miss) {
    const MissKind kind = level_at(level).classifier->observe(block);
    if (counts_miss) count_kind(level, kind, 1);
}

void add_first_level_stalls(const HierarchyConfig& config, Costs& costs) {
    const auto latency = [](const auto& level) -> u64 { return level ? level->latency : 0; };
    costs.stall_cycles += costs.instructions * (latency(config.caches[L1i]) + latency(config.tlbs[Itlb]));
    costs.stall_cycles += costs.data_accesses * (latency(config.caches[L1d]) + latency(config.tlbs[Dtlb]));
}

Costs Hierarchy::totals(u64 instructions) const {
    Costs costs{instructions, data_accesses, stall_cycles()};
    for (const CacheLevel level : {L1i, L1d, L2, L3}) {
        costs.cache_misses[level] = statistics_[level].misses;
    }
    for (const TlbLevel level : {Itlb, Dtlb, L2Tlb}) {
        costs.tlb_misses[level] = tlbs.statistics(level).misses;
    }
    add_first_level_stalls(config_, costs);
    return costs;
}

CacheStatistics Hierarchy::statistics(CacheLevel level, u64 instructions) const {
    if (!config_.caches[level]) return {};
    CacheStatistics statistics = statistics_[level];
    if (level == L1i) statistics.accesses = instructions;
    if (level == L1d) statistics.accesses = data_accesses;
    return statistics;
}

CacheStatistics Hierarchy::statistics(TlbLevel level, u64 instructions) const {
    if (!config_.tlbs[level]) return {};
    CacheStatistics statistics = tlbs.statistics(level);
    if (level == Itlb) statistics.accesses = instructions;
    if (level == Dtlb) statistics.accesses = data_accesses;
    return statistics;
}

}  // namespace cutaway
