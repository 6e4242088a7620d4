// One side of the first level, as working copies: the iTLB and the L1i, or the dTLB and the L1d. These are the rules of
// Tlbs::look_up() and Hierarchy::look_up() for that level, and the MissQueue does the rest.
#pragma once

#include "accelerator/code_shape.h"
#include "accelerator/fast_classifier.h"
#include "accelerator/miss_queue.h"

namespace cutaway::accelerator {

// The usual machine has these ways and lines of the usual size, with LRU, write-back and write-allocate.
constexpr u32 usual_tlb_ways = 4;
constexpr u32 usual_cache_ways = 8;

template <TlbLevel TlbName, CacheLevel CacheName>
class FirstLevel {
public:
    FirstLevel(Context& context, MissQueue& queue)
        : tlb(context.first_tlbs[TlbName], 0, false),
          cache(context.first_caches[CacheName], 0, true),
          context_(context),
          queue_(queue),
          classifier_(cache, context.first_classifiers[CacheName]) {}

    void attach(Hardware& hardware, const CodeShape& shape) {
        hierarchy_ = &hardware.hierarchy;
        const HierarchyConfig& config = hierarchy_->config();
        const std::optional<TlbConfig>& copied = shape.copied_tlbs[TlbName];
        is_copied_ = copied.has_value();
        if (!is_copied_) return;
        config_ = *config.caches[CacheName];
        line_bits_ = config.line_bits(CacheName);
        classifies_ = config.classify_misses;
        made_up_tlb_.reset();
        if (!config.tlbs[TlbName])
            made_up_tlb_.emplace(copied->entries / copied->ways, copied->ways, copied->replacement);
        bytes_per_core_ = shape.bytes_per_core;
        parked_.assign(hardware.core_count(), std::nullopt);
        load(hardware.running_core());
        if (classifies_) {
            classifier_.load(*hierarchy_->classifier(CacheName), hardware.ram.frame_count() * page_size >> line_bits_);
        }
    }

    // The soft TLB must have no entry that rests on the copies.
    void switch_core(u32 core) {
        if (!is_copied_) return;
        parked_[core_].emplace(Copies{tlb, cache});
        if (!parked_[core]) return load(core);
        core_ = core;
        tlb = parked_[core]->tlb;
        cache = parked_[core]->cache;
    }

    // Null for a core that has no copy, whose plain cache is up to date.
    FastCache* cache_of(u32 core) { return core == core_ ? &cache : parked_[core] ? &parked_[core]->cache : nullptr; }

    bool is_copied() const { return is_copied_; }

    Path path() const {
        if (!is_copied_ || !host_has_vectors()) return Path::Scalar;
        const bool is_usual = tlb.is_lru_with(usual_tlb_ways) && cache.is_lru_with(usual_cache_ways) &&
                              line_bits_ == usual_line_bits && config_.write_back && config_.write_allocate;
        return is_usual ? Path::Usual : Path::General;
    }

    template <Path P>
    unsigned line_bits() const {
        return P == Path::Usual ? usual_line_bits : line_bits_;
    }

    void forget(const Invalidations& invalidations) {
        if (!is_copied_) return;
        for (const u32 core : set_bits(invalidations.flushed_tlbs)) {
            if (FastCache* flushed = tlb_of(core)) flushed->invalidate_all();
        }
        for (const Shootdown& shootdown : invalidations.shootdowns) {
            for (const u32 core : set_bits(shootdown.cores)) {
                if (FastCache* stale = tlb_of(core)) stale->invalidate(shootdown.page.page_number());
            }
        }
    }

    void store(u64 now) {
        if (!is_copied_) return;
        for (u32 core = 0; core < parked_.size(); core++) {
            if (cache_of(core) == nullptr) continue;
            if (!made_up_tlb_) tlb_of(core)->store(now);
            cache_of(core)->store(now);
        }
        if (classifies_) classifier_.store();
    }

    // A look-up is a search, and then a use of what it found.
    struct Search {
        FastCache::Way way;  // that holds the block, or else the victim; null for a store that gets no line
        bool hits;
    };

    template <Path P>
    Search search_tlb(VirtAddr address, FastCache::Way only_candidate) {
        if (only_candidate.block() == address.page_number()) return {only_candidate, true};
        return {tlb.victim_for<P, usual_tlb_ways>(address.page_number()), false};
    }

    template <Path P>
    Search search_cache(PhysAddr address, bool writes) {
        const u64 block = address.value >> line_bits<P>();
        const FastCache::Way way = cache.find<P, usual_cache_ways>(block);
        if (way.at != nullptr) return {way, true};
        if (writes && !allocates_for_stores<P>()) return {{}, false};
        return {cache.victim_for<P, usual_cache_ways>(block), false};
    }

    // Each calls `evict` with any way whose entries in the soft TLB must go. Afterwards, the caller must serve the
    // queue if it is due.
    template <Path P>
    void use_page(Search page, VirtAddr address, u64 now, Costs& costs, auto evict) {
        if (page.hits) {
            page.way.timestamp() = now;
            return;
        }
        if (!made_up_tlb_) {
            hierarchy_->tlbs.count_miss(TlbName, costs);
            queue_.translate(address, costs);
        }
        evict(page.way);
        page.way.template fill<P>(now, address.page_number());
    }

    template <Path P>
    void use_line(Search line, PhysAddr address, bool writes, bool counts_miss, u64 now, Costs& costs, auto evict) {
        const u64 block = address.value >> line_bits<P>();
        if (classifies_) classify<P>(block, now, !line.hits && counts_miss, evict);
        if (line.hits) {
            line.way.timestamp() = now;
        } else {
            if (counts_miss) hierarchy_->count_miss(CacheName, costs);
            if (P != Path::Usual && line.way.at == nullptr) return queue_.store(address, costs);
            queue_.read(address, costs);
            if (line.way.is_dirty() != 0) queue_.write_back(PhysAddr(line.way.block() << line_bits<P>()));
            if (classifies_) classifier_.note_eviction(line.way);
            evict(line.way);
            line.way.template fill<P>(now, block);
        }
        if (writes) write<P>(line.way, address);
    }

    template <Path P>
    bool writes_back() const {
        return P == Path::Usual || config_.write_back;
    }

    template <Path P>
    bool allocates_for_stores() const {
        return P == Path::Usual || config_.write_allocate;
    }

    template <Path P>
    void write(FastCache::Way way, PhysAddr address) {
        if (writes_back<P>()) {
            way.state() |= FastCache::Way::dirty;
        } else {
            queue_.write_back(address);
        }
    }

    // Of the running core.
    FastCache tlb;
    FastCache cache;

private:
    struct Copies {
        FastCache tlb;
        FastCache cache;
    };

    FastCache* tlb_of(u32 core) { return core == core_ ? &tlb : parked_[core] ? &parked_[core]->tlb : nullptr; }

    void load(u32 core) {
        core_ = core;
        tlb = FastCache(context_.first_tlbs[TlbName], core * bytes_per_core_, false);
        cache = FastCache(context_.first_caches[CacheName], core * bytes_per_core_, true);
        tlb.load(made_up_tlb_ ? *made_up_tlb_ : *hierarchy_->tlbs.level(TlbName, core));
        cache.load(*hierarchy_->cache(CacheName, core));
    }

    template <Path P>
    void classify(u64 block, u64 now, bool counts_miss, auto evict) {
        const MissKind kind = classifier_.observe<P, usual_cache_ways>(block, now, counts_miss, evict);
        if (counts_miss) hierarchy_->count_kind(CacheName, kind);
    }

    Context& context_;
    MissQueue& queue_;
    Hierarchy* hierarchy_ = nullptr;
    std::optional<Cache> made_up_tlb_;
    bool is_copied_ = false;
    bool classifies_ = false;
    CacheConfig config_;
    unsigned line_bits_ = 0;
    LazyClassifier classifier_;

    u32 core_ = 0;
    u64 bytes_per_core_ = 0;
    std::vector<std::optional<Copies>> parked_;  // by core; the running core's row is out of date
};

}  // namespace cutaway::accelerator
