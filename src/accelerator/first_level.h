// One side of the first level, as working copies: the iTLB and the L1i, or the dTLB and the L1d. These are the rules of
// Tlbs::look_up() and Hierarchy::look_up() for that level, and the plain model does the rest.
#pragma once

#include "accelerator/context.h"
#include "accelerator/fast_cache.h"
#include "accelerator/miss_queue.h"

namespace cutaway::accelerator {

// Most machines have these, so the look-ups are also compiled with them as constants.
constexpr u32 usual_tlb_ways = 4;
constexpr u32 usual_cache_ways = 8;

class FirstLevel {
public:
    FirstLevel(Context& context, MissQueue& queue, TlbLevel tlb_level, CacheLevel cache_level)
        : context_(context), queue_(queue), tlb_level_(tlb_level), cache_level_(cache_level) {}

    // The copies are made only if the side has both parts, and misses are not classified, which needs every hit.
    void attach(Hardware& hardware) {
        Cache* plain_tlb = hardware.hierarchy.tlbs.level(tlb_level_);
        Cache* plain_cache = hardware.hierarchy.cache(cache_level_);
        const HierarchyConfig& config = hardware.hierarchy.config();
        hardware_ = &hardware;
        is_copied_ = FastCache::suits(plain_tlb) && FastCache::suits(plain_cache) && !config.classify_misses;
        if (!is_copied_) return;
        config_ = *config.caches[cache_level_];
        line_bits_ = config.line_bits(cache_level_);
        tlb.load(*plain_tlb, context_.unused_timestamp);
        cache.load(*plain_cache, context_.unused_timestamp);
    }

    bool is_copied() const { return is_copied_; }

    void store(u64 now) {
        if (!is_copied_) return;
        tlb.store(now);
        cache.store(now);
    }

    struct Found {
        u32 way;  // absent after a store that the cache does not allocate for
        bool missed;
    };

    template <u32 Ways = 0>
    [[gnu::always_inline]] Found look_up_page(VirtAddr address, u64 now, Costs& costs) {
        const u64 page = address.page_number();
        u32 way = tlb.find<Ways>(page);
        if (way != FastCache::absent) {
            *tlb.timestamp(way) = now;
            return {way, false};
        }
        way = tlb.choose_victim<Ways>(page);
        tlb.fill(way, page, now);

        Hierarchy& hierarchy = hardware_->hierarchy;
        hierarchy.tlbs.count_miss(tlb_level_, costs);
        const Miss::Translation translation = hierarchy.tlbs.ask_below(page, costs);
        context_.state.miss.include(translation);
        if (hierarchy.config().walks_use_caches && translation == Miss::Translation::Walk) {
            queue_.serve();
            hardware_->cache_walk(address, costs);
        }
        return {way, true};
    }

    template <u32 Ways = 0>
    [[gnu::always_inline]] Found look_up_line(PhysAddr address, bool writes, bool counts_miss, u64 now, Costs& costs) {
        using enum MissQueue::Kind;
        const u64 block = address.value >> line_bits_;
        u32 way = cache.find<Ways>(block);
        const bool missed = way == FastCache::absent;
        if (missed) {
            if (counts_miss) hardware_->hierarchy.count_miss(cache_level_, costs);
            const bool allocates = !writes || config_.write_allocate;
            queue_.add(allocates ? Read : Write, cache_level_, address, costs);
            if (!allocates) return {way, true};
            way = cache.choose_victim<Ways>(block);
            if (cache.is_dirty(way))
                queue_.add(WriteBack, cache_level_, PhysAddr(cache.block(way) << line_bits_), costs);
            cache.fill(way, block, now);
        } else {
            *cache.timestamp(way) = now;
        }
        if (writes && config_.write_back) cache.mark_dirty(way);
        if (writes && !config_.write_back) queue_.add(WriteBack, cache_level_, address, costs);
        return {way, missed};
    }

    FastCache tlb;
    FastCache cache;

private:
    Context& context_;
    MissQueue& queue_;
    TlbLevel tlb_level_;
    CacheLevel cache_level_;
    Hardware* hardware_ = nullptr;
    bool is_copied_ = false;
    CacheConfig config_;
    unsigned line_bits_ = 0;
};

}  // namespace cutaway::accelerator
