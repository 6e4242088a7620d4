// One side of the first level, as working copies: the iTLB and the L1i, or the dTLB and the L1d. These are the rules of
// Tlbs::look_up() and Hierarchy::look_up() for that level, and the plain model does the rest.
#pragma once

#include "accelerator/context.h"
#include "accelerator/fast_cache.h"
#include "accelerator/miss_queue.h"

namespace cutaway::accelerator {

// Most machines have this shape, with LRU, write-back and write-allocate. The look-ups are compiled once more for them,
// with all of that as constants.
constexpr u32 usual_tlb_ways = 4;
constexpr u32 usual_cache_ways = 8;
constexpr unsigned usual_line_bits = 6;
constexpr u64 usual_line_size = 1 << usual_line_bits;

template <TlbLevel TlbName, CacheLevel CacheName>
class FirstLevel {
public:
    FirstLevel(Context& context, MissQueue& queue) : context_(context), queue_(queue) {}

    // The copies are made only if the side has both parts, and misses are not classified, which needs every hit.
    void attach(Hardware& hardware) {
        Cache* plain_tlb = hardware.hierarchy.tlbs.level(TlbName);
        Cache* plain_cache = hardware.hierarchy.cache(CacheName);
        const HierarchyConfig& config = hardware.hierarchy.config();
        hierarchy_ = &hardware.hierarchy;
        is_copied_ = FastCache::suits(plain_tlb) && FastCache::suits(plain_cache) && !config.classify_misses;
        if (!is_copied_) return;
        config_ = *config.caches[CacheName];
        line_bits_ = config.line_bits(CacheName);
        tlb.load(*plain_tlb, context_.unused_timestamp);
        cache.load(*plain_cache, context_.unused_timestamp);
    }

    bool is_copied() const { return is_copied_; }
    bool is_usual() const {
        return is_copied_ && host_has_vectors() && tlb.is_lru_with(usual_tlb_ways) &&
               cache.is_lru_with(usual_cache_ways) && line_bits_ == usual_line_bits && config_.write_back &&
               config_.write_allocate;
    }

    void forget(const Invalidations& invalidations) {
        if (!is_copied_) return;
        if (invalidations.has_flushed_tlbs) tlb.invalidate_all();
        for (const VirtAddr page : invalidations.pages) {
            tlb.invalidate(page.page_number());
        }
    }

    void store(u64 now) {
        if (!is_copied_) return;
        tlb.store(now);
        cache.store(now);
    }

    // Each of these gives the way that the page or line is in afterwards. If it missed, `on_evict` is first shown that
    // way as it was. Afterwards the caller must serve the queue if it is due.
    template <bool IsUsual, typename OnEvict>
    FastCache::Way look_up_page(VirtAddr address, u64 now, Costs& costs, OnEvict on_evict) {
        constexpr u32 ways = IsUsual ? usual_tlb_ways : 0;
        const u64 page = address.page_number();
        if (const FastCache::Way way = tlb.find<ways>(page); way.at != nullptr) {
            *tlb.timestamp<IsUsual>(way) = now;
            return way;
        }
        const FastCache::Way victim = tlb.choose_victim<ways>(page);
        hierarchy_->tlbs.count_miss(TlbName, costs);
        queue_.translate(address, costs);
        on_evict(victim);
        victim.fill(now, page);
        return victim;
    }

    // It gives no way for a store that misses a cache that does not allocate for it.
    template <bool IsUsual, typename OnEvict>
    FastCache::Way look_up_line(PhysAddr address, bool writes, bool counts_miss, u64 now, Costs& costs,
                                OnEvict on_evict) {
        constexpr u32 ways = IsUsual ? usual_cache_ways : 0;
        const unsigned line_bits = IsUsual ? usual_line_bits : line_bits_;
        const u64 block = address.value >> line_bits;
        FastCache::Way way = cache.find<ways>(block);
        if (way.at != nullptr) {
            *cache.timestamp<IsUsual>(way) = now;
        } else {
            const bool allocates = IsUsual || !writes || config_.write_allocate;
            if (allocates) way = cache.choose_victim<ways>(block);
            if (counts_miss) hierarchy_->count_miss(CacheName, costs);
            if (!allocates) {
                queue_.serve();
                context_.state.miss.include(hierarchy_->ask_below(CacheName, address, true, costs), address);
                return {};
            }
            queue_.read(address, costs);
            queue_.write_back(PhysAddr(way.block() << line_bits), way.is_dirty());
            on_evict(way);
            way.fill(now, block);
        }
        if (writes && (IsUsual || config_.write_back)) {
            cache.mark_dirty<IsUsual>(way);
        } else if (writes) {
            queue_.write_back(address);
        }
        return way;
    }

    FastCache tlb;
    FastCache cache;

private:
    Context& context_;
    MissQueue& queue_;
    Hierarchy* hierarchy_ = nullptr;
    bool is_copied_ = false;
    CacheConfig config_;
    unsigned line_bits_ = 0;
};

}  // namespace cutaway::accelerator
