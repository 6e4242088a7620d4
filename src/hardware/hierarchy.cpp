#include "hardware/hierarchy.h"

#include <span>
#include <utility>

#include "base/error.h"

namespace cutaway {

Hierarchy::CacheUnit::CacheUnit(const CacheConfig& config, bool classifies)
    : lines(config.sets(), config.ways, config.replacement), config(config), line_bits(std::countr_zero(config.line)) {
    if (classifies) classifier.emplace(config.size / config.line);
}

Hierarchy::Hierarchy(const HierarchyConfig& config) : config_(config) {
    for (size_t level = 0; level < caches_.size(); level++) {
        if (const std::optional<CacheConfig>& cache = config.caches[level]) {
            invariant(!find_fault(*cache), "an impossible cache was not refused");
            caches_[level].emplace(*cache, config.classify_misses);
            is_modelled_ = true;
        }
    }
    for (size_t level = 0; level < tlbs_.size(); level++) {
        if (const std::optional<TlbConfig>& tlb = config.tlbs[level]) {
            invariant(!find_fault(*tlb), "an impossible TLB was not refused");
            tlbs_[level] = TlbUnit{Cache(tlb->entries / tlb->ways, tlb->ways, tlb->replacement), tlb->latency};
            is_modelled_ = true;
        }
    }
}

void Hierarchy::descend(unsigned level, PhysAddr address, bool writes, Costs& costs) {
    while (level < caches_.size() && !caches_[level]) {
        level++;
    }
    if (level == caches_.size()) return stall(config_.memory_latency, costs);
    if (level == L3) catch_up();

    CacheUnit& unit = *caches_[level];
    const u64 block = address.value >> unit.line_bits;
    unit.statistics.accesses++;
    stall(unit.config.latency, costs);
    u32 way = unit.lines.find(block);
    if (unit.classifier) [[unlikely]] {
        classify(unit, block, way == Cache::absent);
    }
    if (way == Cache::absent) {
        unit.statistics.misses++;
        costs.cache_misses[level]++;
        way = serve_miss(level, address, writes, ++lower_clock, costs);
    } else {
        unit.lines.refresh(way, ++lower_clock);
    }
    if (writes && way != Cache::absent) write_line(level, way, address);
}

void Hierarchy::pass_write_down(unsigned from, PhysAddr address) {
    caches_[from]->statistics.writebacks++;
    accept_write(below(from), address);
}

void Hierarchy::accept_write(unsigned level, PhysAddr address) {
    for (; level < caches_.size(); level++) {
        if (!caches_[level]) continue;
        if (level == L3) catch_up();
        CacheUnit& unit = *caches_[level];
        const u64 block = address.value >> unit.line_bits;
        u32 way = unit.lines.find(block);
        if (way == Cache::absent && !unit.config.write_allocate) continue;
        if (unit.classifier) classify(unit, block, false);
        if (way == Cache::absent) {
            way = make_room(level, block, ++lower_clock);
        } else {
            unit.lines.refresh(way, ++lower_clock);
        }
        return write_line(level, way, address);
    }
}

// The same as descend() and accept_write(), for an L3 that is write-back and write-allocate.
void Hierarchy::serve_backlog() {
    constexpr size_t lead = 8;
    CacheUnit& unit = *caches_[L3];
    const std::span requests(backlog.requests.data(), std::exchange(backlog.count, 0));
    for (size_t index = 0; index < requests.size(); index++) {
        if (index + lead < requests.size()) unit.lines.prefetch(requests[index + lead].block);
        const auto [block, costs] = requests[index];
        u32 way = unit.lines.find(block);
        const bool missed = way == Cache::absent;
        if (missed) {
            way = make_room(L3, block, ++lower_clock);
        } else {
            unit.lines.refresh(way, ++lower_clock);
        }
        if (costs == nullptr) {
            unit.lines.mark_dirty(way);
            continue;
        }
        unit.statistics.accesses++;
        unit.statistics.misses += missed ? 1 : 0;
        costs->cache_misses[L3] += missed ? 1 : 0;
        stall(unit.config.latency + (missed ? config_.memory_latency : 0), *costs);
    }
}

void Hierarchy::classify(CacheUnit& unit, u64 block, bool missed) {
    const MissKind kind = unit.classifier->observe(block);
    if (!missed) return;
    switch (kind) {
    case MissKind::Cold: unit.statistics.cold++; break;
    case MissKind::Conflict: unit.statistics.conflict++; break;
    case MissKind::Capacity: unit.statistics.capacity++; break;
    }
}

void Hierarchy::add(const MissTally& tally) {
    second_lines += tally.second_lines;

    const auto& misses = tally.misses.cache_misses;
    for (const CacheLevel level : {L1i, L1d, L2}) {
        if (!caches_[level]) continue;
        caches_[level]->statistics.misses += misses[level];
        caches_[level]->statistics.writebacks += tally.writebacks[level];
    }
    if (caches_[L2]) caches_[L2]->statistics.accesses += misses[L1i] + misses[L1d];
    const auto& tlb_misses = tally.misses.tlb_misses;
    for (size_t level = 0; level < tlbs_.size(); level++) {
        if (tlbs_[level]) tlbs_[level]->statistics.misses += tlb_misses[level];
    }
    if (tlbs_[L2Tlb]) tlbs_[L2Tlb]->statistics.accesses += tlb_misses[Itlb] + tlb_misses[Dtlb];
}

void Hierarchy::invalidate_page(u64 page) {
    for (std::optional<TlbUnit>& unit : tlbs_) {
        if (!unit) continue;
        const u32 way = unit->pages.find(page);
        if (way != Cache::absent) unit->pages.invalidate(way);
    }
}

void Hierarchy::flush_tlbs() {
    for (std::optional<TlbUnit>& unit : tlbs_) {
        if (unit) unit->pages.invalidate_all();
    }
}

void add_first_level_stalls(const HierarchyConfig& config, Costs& costs) {
    const auto latency = [](const auto& level) -> u64 { return level ? level->latency : 0; };
    costs.stall_cycles += costs.instructions * (latency(config.caches[L1i]) + latency(config.tlbs[Itlb]));
    costs.stall_cycles += costs.data_accesses * (latency(config.caches[L1d]) + latency(config.tlbs[Dtlb]));
}

Costs Hierarchy::totals(u64 instructions) const {
    Costs costs{instructions, data_clock - second_lines, stall_cycles_};
    for (size_t level = 0; level < caches_.size(); level++) {
        if (caches_[level]) costs.cache_misses[level] = caches_[level]->statistics.misses;
    }
    for (size_t level = 0; level < tlbs_.size(); level++) {
        if (tlbs_[level]) costs.tlb_misses[level] = tlbs_[level]->statistics.misses;
    }
    add_first_level_stalls(config_, costs);
    return costs;
}

CacheStatistics Hierarchy::statistics(CacheLevel level, u64 instructions) const {
    if (!caches_[level]) return {};
    CacheStatistics statistics = caches_[level]->statistics;
    if (level == L1i) statistics.accesses = instructions;
    if (level == L1d) statistics.accesses = data_clock - second_lines;
    return statistics;
}

CacheStatistics Hierarchy::statistics(TlbLevel level, u64 instructions) const {
    if (!tlbs_[level]) return {};
    CacheStatistics statistics = tlbs_[level]->statistics;
    if (level == Itlb) statistics.accesses = instructions;
    if (level == Dtlb) statistics.accesses = data_clock - second_lines;
    return statistics;
}

bool Hierarchy::operator==(const Hierarchy& other) const {
    const auto same_cache = [](const std::optional<CacheUnit>& a, const std::optional<CacheUnit>& b) {
        return !a || (a->statistics == b->statistics && a->lines == b->lines);
    };
    const auto same_tlb = [](const std::optional<TlbUnit>& a, const std::optional<TlbUnit>& b) {
        return !a || (a->statistics == b->statistics && a->pages == b->pages);
    };
    return config_ == other.config_ && totals(0) == other.totals(0) &&
           std::ranges::equal(caches_, other.caches_, same_cache) && std::ranges::equal(tlbs_, other.tlbs_, same_tlb);
}

}  // namespace cutaway
