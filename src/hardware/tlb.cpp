#include "hardware/tlb.h"

#include "base/error.h"

namespace cutaway {

Tlbs::Tlbs(const HierarchyConfig& config)
    : l2_latency_(config.tlbs[L2Tlb].value_or(TlbConfig{}).latency), walk_latency_(config.walk_latency) {
    for (const TlbLevel level : {Itlb, Dtlb, L2Tlb}) {
        const std::optional<TlbConfig>& tlb = config.tlbs[level];
        if (!tlb) continue;
        invariant(!find_fault(*tlb), "an impossible TLB was not refused");
        levels_[level].emplace(tlb->entries / tlb->ways, tlb->ways, tlb->replacement);
    }
}

// Nothing in a TLB is ever dirty, so an entry that is evicted is simply forgotten.
inline bool Tlbs::hits(TlbLevel level, u64 page, Costs& costs) {
    if (levels_[level]->use(page) != nullptr) return true;
    count_miss(level, costs);
    levels_[level]->insert(page);
    return false;
}

Miss::Translation Tlbs::look_up(TlbLevel first, u64 page, Costs& costs) {
    if (levels_[first] && hits(first, page, costs)) return Miss::Translation::FirstLevel;
    return ask_below(page, costs);
}

Miss::Translation Tlbs::ask_below(u64 page, Costs& costs) {
    if (levels_[L2Tlb]) {
        count_l2_accesses(1);
        costs.stall_cycles += l2_latency_;
        if (hits(L2Tlb, page, costs)) return Miss::Translation::L2Tlb;
    }
    count_walk(costs);
    return Miss::Translation::Walk;
}

void Tlbs::invalidate(u64 page) {
    for (std::optional<Cache>& tlb : levels_) {
        if (tlb) tlb->invalidate(page);
    }
}

void Tlbs::flush() {
    for (std::optional<Cache>& tlb : levels_) {
        if (tlb) tlb->invalidate_all();
    }
}

}  // namespace cutaway
