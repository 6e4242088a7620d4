// Runs a trace through a machine's TLBs and caches, counting as `cutaway run` does. A trace has no page tables, so
// its addresses serve as physical ones too.
#pragma once

#include "courses/cache/trace.h"
#include "hardware/hierarchy.h"

namespace cutaway::cachelab {

struct LevelResult {
    std::string_view name;
    CacheStatistics statistics;
};

struct HierarchyResult {
    HierarchyConfig config;
    Costs costs;
    std::vector<LevelResult> caches;  // the levels that the machine has
    std::vector<LevelResult> tlbs;
};

// The reader should keep instruction fetches.
HierarchyResult replay_on_hierarchy(TraceReader& trace, const HierarchyConfig& config);

}  // namespace cutaway::cachelab
