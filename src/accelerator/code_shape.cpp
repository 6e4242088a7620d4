#include "accelerator/code_shape.h"

#include "accelerator/host_pages.h"

namespace cutaway::accelerator {
namespace {

constexpr TlbConfig made_up_tlb{.entries = 1024, .ways = 4};

u64 lines_to_copy(const TlbConfig& tlb, const CacheConfig& cache) {
    return std::max(FastCache::lines_for(tlb.entries / tlb.ways, tlb.ways),
                    FastCache::lines_for(cache.sets(), cache.ways));
}

// A side is copied if it has both a TLB and a cache. Where translation is free and changes nothing, a TLB is made up
// whose misses count for nothing, since the soft TLB's entries must rest on one.
std::optional<TlbConfig> tlb_to_copy(const HierarchyConfig& config, u32 cores, TlbLevel first_tlb,
                                     CacheLevel first_cache, bool may_make_up) {
    const std::optional<TlbConfig> tlb =
        may_make_up ? config.tlbs[first_tlb].value_or(made_up_tlb) : config.tlbs[first_tlb];
    const std::optional<CacheConfig>& cache = config.caches[first_cache];
    if (!tlb || !cache) return std::nullopt;
    const u64 lines = lines_to_copy(*tlb, *cache);
    if (lines > FastCache::most_lines || lines * cores > FastCache::most_lines_of_all_cores) return std::nullopt;

    // A classifier's tables are vast, but sparse. With several cores, only a dirty line shows the right to write.
    if (config.classify_misses && (cores > 1 || !has_addresses_to_spare())) return std::nullopt;
    return cores == 1 || (cache->write_back && cache->write_allocate) ? tlb : std::nullopt;
}

}  // namespace

CodeShape::CodeShape(const CodeAssumptions& assumptions)
    : hierarchy(assumptions.hierarchy),
      fetch(hierarchy),
      is_modelled(hierarchy.is_modelled()),
      data_line_bits(hierarchy.line_bits(L1d)),
      cores(assumptions.cores),
      reports_calls(assumptions.reports_calls),
      has_watchpoints(assumptions.has_watchpoints),
      has_rewriters(!assumptions.rewriters.empty()) {
    // A lens may ask how far each fetch and access went.
    const bool are_walks_alike = !hierarchy.tlbs[L2Tlb] && !hierarchy.walks_use_caches && !has_rewriters;
    const bool are_walks_free = are_walks_alike && hierarchy.walk_latency == 0;
    copied_tlbs = {tlb_to_copy(hierarchy, cores, Itlb, L1i, are_walks_free),
                   tlb_to_copy(hierarchy, cores, Dtlb, L1d, are_walks_free)};
    for (const auto& [tlb, cache] : {std::pair(Itlb, L1i), std::pair(Dtlb, L1d)}) {
        const u64 lines = copied_tlbs[tlb] ? lines_to_copy(*copied_tlbs[tlb], *hierarchy.caches[cache]) : 0;
        bytes_per_core = std::max(bytes_per_core, lines * FastCache::bytes_per_line);
    }
    writes_through = copied_tlbs[Dtlb] && !hierarchy.caches[L1d]->write_back;

    // Neighbouring lines must be in different sets, even where they lie in two frames.
    const std::optional<TlbConfig>& dtlb = copied_tlbs[Dtlb];
    const bool is_order_free = dtlb && dtlb->entries > dtlb->ways && hierarchy.caches[L1d]->sets() % 2 == 0 &&
                               data_line_bits >= 4 && data_line_bits < page_bits && !hierarchy.classify_misses;
    allows_groups = !has_watchpoints && !has_rewriters && (!is_modelled || is_order_free);

    const bool has_cache_for_code = hierarchy.caches[L1i] || hierarchy.caches[L2] || hierarchy.caches[L3];
    if (!is_modelled) {
        fetch_toll = 0;
    } else if (are_walks_alike && !hierarchy.tlbs[Itlb] && !has_cache_for_code) {
        fetch_toll = u64{hierarchy.walk_latency} + hierarchy.memory_latency;
    }
    fetch.fetches_every_instruction = !has_quick_fetches() && fetch.fetches_every_instruction;
}

}  // namespace cutaway::accelerator
