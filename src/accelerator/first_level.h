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
    explicit FirstLevel(Context& context)
        : tlb(context.first_tlbs[TlbName], context.unused_timestamp),
          cache(context.first_caches[CacheName], context.unused_timestamp),
          context_(context) {}

    // The copies are made only if the side has both parts, and misses are not classified, which needs every hit.
    void attach(Hardware& hardware) {
        Cache* plain_tlb = hardware.hierarchy.tlbs.level(TlbName);
        Cache* plain_cache = hardware.hierarchy.cache(CacheName);
        const HierarchyConfig& config = hardware.hierarchy.config();
        hierarchy_ = &hardware.hierarchy;
        is_copied_ = FastCache::suits(config, TlbName, CacheName);
        if (!is_copied_) return;
        config_ = *config.caches[CacheName];
        line_bits_ = config.line_bits(CacheName);
        tlb.load(*plain_tlb);
        cache.load(*plain_cache);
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

    // A look-up is a search, which changes nothing, and then a use of what it found. In between, the caller can clear
    // the entries that rest on the victim. A store that misses finds no way, unless the cache allocates for it.
    template <bool IsUsual>
    FastCache::Search search_tlb(VirtAddr address) {
        constexpr u32 ways = IsUsual ? usual_tlb_ways : 0;
        return tlb.search<ways>(address.page_number());
    }

    template <bool IsUsual>
    FastCache::Search search_cache(PhysAddr address, bool writes) {
        if (IsUsual) return cache.search<usual_cache_ways>(address.value >> usual_line_bits);
        return cache.search(address.value >> line_bits_, !writes || config_.write_allocate);
    }

    // After these two, the caller must serve the queue if it is due.
    template <bool IsUsual>
    void use_page(MissQueue& queue, FastCache::Search page, u64 now, Costs& costs) {
        if (page.hits) {
            *tlb.timestamp<IsUsual>(page.way) = now;
            return;
        }
        hierarchy_->tlbs.count_miss(TlbName, costs);
        queue.translate(VirtAddr(page.block << page_bits), costs);
        page.way.fill(now, page.block);
    }

    template <bool IsUsual>
    void use_line(MissQueue& queue, FastCache::Search line, PhysAddr address, bool writes, bool counts_miss, u64 now,
                  Costs& costs) {
        if (line.hits) {
            *cache.timestamp<IsUsual>(line.way) = now;
        } else {
            if (counts_miss) hierarchy_->count_miss(CacheName, costs);
            if (!IsUsual && line.way.at == nullptr) {
                queue.serve();
                return context_.state.miss.include(hierarchy_->ask_below(CacheName, address, true, costs), address);
            }
            const PhysAddr evicted(line.way.block() << (IsUsual ? usual_line_bits : line_bits_));
            queue.read(address, costs);
            queue.write_back(evicted, line.way.is_dirty());
            line.way.fill(now, line.block);
        }
        if (writes && (IsUsual || config_.write_back)) {
            cache.mark_dirty<IsUsual>(line.way);
        } else if (writes) {
            queue.write_back(address);
        }
    }

    FastCache tlb;
    FastCache cache;

private:
    Context& context_;
    Hierarchy* hierarchy_ = nullptr;
    bool is_copied_ = false;
    CacheConfig config_;
    unsigned line_bits_ = 0;
};

}  // namespace cutaway::accelerator
