// How much of a program's heap was live as time went by, and which lines had allocated it at the peak.
#pragma once

#include <unordered_map>

#include "base/json.h"
#include "inspect/diagnose.h"
#include "lenses/heap/allocation_lens.h"

namespace cutaway {

struct HeapProfile {
    struct AllocationSite {
        std::string function;
        SourcePlace source;
        u64 bytes = 0;  // these two at the peak
        u64 blocks = 0;
        u64 calls = 0;
    };

    std::string program;
    u64 instructions = 0;
    u64 allocations = 0;
    u64 frees = 0;
    u64 peak_bytes = 0;
    u64 peak_time = 0;  // in instructions
    u64 bytes_at_end = 0;
    u64 blocks_at_end = 0;
    std::vector<AllocationSite> sites;  // the largest first
    u64 interval = 0;                   // in instructions
    std::vector<u64> timeline;          // the most that was live in each interval
};

class HeapProfiler : public AllocationSink {
public:
    explicit HeapProfiler(Inspector& inspector) : inspector_(inspector) {}

    void on_allocation(const Allocation& allocation) override;
    void start_afresh() override { books_ = {}; }
    HeapProfile finish();

private:
    struct Holding {
        u64 bytes = 0;
        u64 blocks = 0;
    };

    // What a site held at the peak is copied only when it next changes, so a new peak costs nothing.
    struct AllocationSite {
        Holding now;
        Holding at_peak;
        u64 peak_number = 0;  // the peak that at_peak belongs to
        u64 calls = 0;
    };

    struct Block {
        u64 size = 0;
        CodeOrigin site;
    };

    struct Books {
        std::unordered_map<u64, Block> blocks;  // by address
        std::map<CodeOrigin, AllocationSite> sites;
        u64 live_bytes = 0;
        u64 peak_number = 0;
        HeapProfile profile{.interval = 1};
    };

    AllocationSite& settled_site(CodeOrigin origin);
    void forget(VirtAddr block);
    void advance_timeline();

    Inspector& inspector_;
    Books books_;
};

std::string render(const HeapProfile& profile, const TextOptions& options);
Json to_json(const HeapProfile& profile);

}  // namespace cutaway
