#include "courses/cache/hierarchy_replay.h"

#include "courses/cache/lab_cache.h"

namespace cutaway::cachelab {
namespace {

using Kind = Reference::Kind;

void access(Hierarchy& hierarchy, const Reference& reference) {
    const bool fetches = reference.kind == Kind::Fetch;
    const bool writes = reference.kind == Kind::Store || reference.kind == Kind::Modify;
    const CacheLevel level = fetches ? L1i : L1d;
    const unsigned bits = hierarchy.config().line_bits(level);
    const u64 first = reference.address >> bits;
    Costs costs;  // the hierarchy keeps the totals
    if (!fetches) hierarchy.data_accesses++;
    bool has_missed = false;
    for (u64 block = first; block <= reference.last_byte() >> bits; block++) {
        const PhysAddr address(block << bits);
        if (block == first || address.page_offset() == 0) {
            hierarchy.tlbs.look_up(fetches ? Itlb : Dtlb, address.page_number(), costs);
        }
        has_missed |= hierarchy.look_up(level, address, writes, costs, !has_missed) != Miss::Data::FirstLevel;
    }
}

void invalidate_in_every_level(Hierarchy& hierarchy, const Reference& reference) {
    for (const CacheLevel level : {L1i, L1d, L2, L3}) {
        Cache* cache = hierarchy.cache(level);
        if (cache != nullptr) maintain(*cache, hierarchy.config().line_bits(level), reference);
    }
}

}  // namespace

HierarchyResult replay_on_hierarchy(TraceReader& trace, const HierarchyConfig& config) {
    Hierarchy hierarchy(config);
    u64 instructions = 0;
    for (std::span<const Reference> batch = trace.next(); !batch.empty(); batch = trace.next()) {
        for (const Reference& reference : batch) {
            if (reference.kind == Kind::Fetch) instructions++;
            if (reference.kind == Kind::Invalidate) {
                invalidate_in_every_level(hierarchy, reference);
            } else if (reference.kind != Kind::CopyBack) {
                access(hierarchy, reference);
            }
        }
    }
    HierarchyResult result{config, hierarchy.totals(instructions)};
    for (const CacheLevel level : {L1i, L1d, L2, L3}) {
        if (config.caches[level])
            result.caches.push_back({cache_names[level], hierarchy.statistics(level, instructions)});
    }
    for (const TlbLevel level : {Itlb, Dtlb, L2Tlb}) {
        if (config.tlbs[level]) result.tlbs.push_back({tlb_names[level], hierarchy.statistics(level, instructions)});
    }
    return result;
}

}  // namespace cutaway::cachelab
