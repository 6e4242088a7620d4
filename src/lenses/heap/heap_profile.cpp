#include "lenses/heap/heap_profile.h"

namespace cutaway {

constexpr size_t most_intervals = 512;

HeapProfiler::AllocationSite& HeapProfiler::settled_site(CodeOrigin origin) {
    AllocationSite& site = books_.sites[origin];
    if (std::exchange(site.peak_number, books_.peak_number) != books_.peak_number) site.at_peak = site.now;
    return site;
}

void HeapProfiler::forget(VirtAddr block) {
    const auto node = books_.blocks.extract(block.value);
    if (!node) return;
    Holding& holding = settled_site(node.mapped().site).now;
    holding.bytes -= node.mapped().size;
    holding.blocks--;
    books_.live_bytes -= node.mapped().size;
}

// The run's length is not known beforehand, so the intervals double whenever there would be too many.
void HeapProfiler::advance_timeline() {
    HeapProfile& profile = books_.profile;
    std::vector<u64>& timeline = profile.timeline;
    const u64 now = inspector_.hardware().instructions;
    for (; now / profile.interval >= most_intervals; profile.interval *= 2) {
        timeline.resize(most_intervals, books_.live_bytes);
        for (size_t index = 0; index < most_intervals / 2; index++) {
            timeline[index] = std::max(timeline[2 * index], timeline[2 * index + 1]);
        }
        timeline.resize(most_intervals / 2);
    }
    timeline.resize(now / profile.interval + 1, books_.live_bytes);
}

void HeapProfiler::on_allocation(const Allocation& allocation) {
    HeapProfile& profile = books_.profile;
    advance_timeline();
    forget(allocation.old_block);
    if (!allocation.new_block) {
        profile.frees++;
        return;
    }
    forget(allocation.new_block);
    books_.blocks[allocation.new_block.value] = {allocation.size, allocation.site};
    books_.live_bytes += allocation.size;
    AllocationSite& site = settled_site(allocation.site);
    site.now.bytes += allocation.size;
    site.now.blocks++;
    site.calls++;

    profile.allocations++;
    profile.timeline.back() = std::max(profile.timeline.back(), books_.live_bytes);
    if (books_.live_bytes > profile.peak_bytes) {
        profile.peak_bytes = books_.live_bytes;
        profile.peak_time = inspector_.hardware().instructions;
        books_.peak_number++;
    }
}

HeapProfile HeapProfiler::finish() {
    advance_timeline();
    HeapProfile profile = books_.profile;
    profile.instructions = inspector_.hardware().instructions;
    profile.bytes_at_end = books_.live_bytes;
    profile.blocks_at_end = books_.blocks.size();

    std::map<std::string, HeapProfile::AllocationSite> by_line;
    for (const auto& [origin, unsettled] : books_.sites) {
        const AllocationSite& site = settled_site(origin);
        const CodePlace place = inspector_.locate(origin);
        const auto line = place.binary != nullptr ? place.binary->users_line_at(place.address) : std::nullopt;
        const SourcePlace source = line ? inspector_.show(*line) : SourcePlace();
        const std::string function = place.binary != nullptr ? place.function_name() : "?";
        HeapProfile::AllocationSite& total = by_line[line ? source.file_and_line() : function];
        total = {function, source, total.bytes + site.at_peak.bytes, total.blocks + site.at_peak.blocks,
                 total.calls + site.calls};
    }
    for (auto& [name, site] : by_line) {
        profile.sites.push_back(std::move(site));
    }
    std::ranges::stable_sort(profile.sites, std::greater(), &HeapProfile::AllocationSite::bytes);
    return profile;
}

}  // namespace cutaway
