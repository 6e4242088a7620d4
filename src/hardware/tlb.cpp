#include "hardware/tlb.h"

#include "base/error.h"

namespace cutaway {

Tlbs::Tlbs(const HierarchyConfig& config, u32 cores)
    : shapes_(config.tlbs),
      cores_(cores, make_levels()),
      l2_latency_(config.tlbs[L2Tlb].value_or(TlbConfig{}).latency),
      walk_latency_(config.walk_latency) {}

Tlbs::Levels Tlbs::make_levels() const {
    Levels levels;
    for (const TlbLevel level : {Itlb, Dtlb, L2Tlb}) {
        const std::optional<TlbConfig>& tlb = shapes_[level];
        if (!tlb) continue;
        invariant(!find_fault(*tlb), "an impossible TLB was not refused");
        levels[level].emplace(tlb->entries / tlb->ways, tlb->ways, tlb->replacement);
    }
    return levels;
}

void Tlbs::switch_core(u32 core) {
    cores_.switch_to(core, [this] { return make_levels(); });
}

Cache* Tlbs::level(TlbLevel level, u32 core) {
    Levels* const levels = cores_.of(core);
    return levels != nullptr && shapes_[level] ? &*(*levels)[level] : nullptr;
}

// Nothing in a TLB is ever dirty, so an entry that is evicted is simply forgotten.
inline bool Tlbs::hits(TlbLevel level, u64 page, Costs& costs) {
    Cache& tlb = *cores_.running()[level];
    if (tlb.use(page) != nullptr) return true;
    count_miss(level, costs);
    tlb.insert(page);
    return false;
}

Miss::Translation Tlbs::look_up(TlbLevel first, u64 page, Costs& costs) {
    if (shapes_[first] && hits(first, page, costs)) return Miss::Translation::FirstLevel;
    return ask_below(page, costs);
}

Miss::Translation Tlbs::ask_below(u64 page, Costs& costs) {
    if (shapes_[L2Tlb]) {
        count_l2_accesses(1);
        costs.stall_cycles += l2_latency_;
        if (hits(L2Tlb, page, costs)) return Miss::Translation::L2Tlb;
    }
    count_walk(costs);
    return Miss::Translation::Walk;
}

void Tlbs::invalidate(u64 page, u32 core) {
    for (std::optional<Cache>& tlb : *cores_.of(core)) {
        if (tlb) tlb->invalidate(page);
    }
}

void Tlbs::flush() {
    for (std::optional<Cache>& tlb : cores_.running()) {
        if (tlb) tlb->invalidate_all();
    }
}

}  // namespace cutaway
