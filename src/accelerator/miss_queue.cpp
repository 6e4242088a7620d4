#include "accelerator/miss_queue.h"

#include <utility>

namespace cutaway::accelerator {

void MissQueue::attach(Hardware& hardware, bool may_wait) {
    Hierarchy& hierarchy = hardware.hierarchy;
    const HierarchyConfig& config = hierarchy.config();
    hardware_ = &hardware;
    may_wait_ = may_wait && !config.walks_use_caches;
    room_ = 0;

    const auto suits = [&](CacheLevel level) {
        const std::optional<CacheConfig>& cache = config.caches[level];
        return cache && cache->write_back && cache->write_allocate &&
               PackedCache::suits(*hierarchy.cache(level), hardware.ram.frame_count() * page_size / cache->line);
    };
    Cache* const tlb = hierarchy.tlbs.level(L2Tlb);
    filters_ = may_wait_ && host_has_vectors() && config.caches[L1d]->write_allocate && suits(L2) &&
               (!config.caches[L3] || suits(L3)) && tlb != nullptr &&
               PackedCache::suits(*tlb, user_space_end.page_number());
    if (!filters_) return;
    l2_tlb_.attach(*tlb);
    l2_.attach(*hierarchy.cache(L2));
    if (config.caches[L3]) l3_.attach(*hierarchy.cache(L3));
}

// The kernel has changed the plain TLB, but that was stale. So it is brought up to date, and changed again.
void MissQueue::forget(const Invalidations& invalidations) {
    if (!filters_ || (!invalidations.has_flushed_tlbs && invalidations.pages.empty())) return;
    l2_tlb_.store();
    Cache& tlb = *hardware_->hierarchy.tlbs.level(L2Tlb);
    if (invalidations.has_flushed_tlbs) tlb.invalidate_all();
    for (const VirtAddr page : invalidations.pages) {
        tlb.invalidate(page.page_number());
    }
}

void MissQueue::store() {
    if (!filters_) return;
    l2_tlb_.store();
    l2_.store();
    if (hardware_->hierarchy.cache(L3) != nullptr) l3_.store();
}

void MissQueue::serve() {
    const std::span pages(pages_.data(), std::exchange(next_page_, pages_.data()));
    const std::span lines(lines_.data(), std::exchange(next_line_, lines_.data()));
    room_ = may_wait_ ? batch_size : 0;
    if (!filters_) return serve_plainly(pages, lines);
    if (!pages.empty()) filter_pages(pages);
    if (lines.empty()) return;

    std::span<const Request> rest = filter_lines(L2, lines, from_l2_.data());
    if (hardware_->hierarchy.cache(L3) != nullptr) rest = filter_lines(L3, rest, from_l3_.data());
    for (const Request& request : rest) {
        if (request.costs != nullptr) hardware_->hierarchy.count_memory_access(*request.costs);
    }
}

// The L1i and the L1d have the same level below them, and only the L1d writes.
void MissQueue::serve_plainly(std::span<const Request> pages, std::span<const Request> lines) {
    for (const auto& [address, costs] : pages) {
        const Miss::Translation translation = hardware_->hierarchy.tlbs.ask_below(address >> page_bits, *costs);
        if (translation == Miss::Translation::Walk) hardware_->cache_walk(VirtAddr(address), *costs);
        miss_.include(translation);
    }
    for (const auto& [address, costs] : lines) {
        if (costs == nullptr) {
            hardware_->hierarchy.write_below(L1d, PhysAddr(address));
        } else {
            miss_.include(hardware_->hierarchy.ask_below(L1d, PhysAddr(address), false, *costs), PhysAddr(address));
        }
    }
}

// Both filters count without branching on a miss, which the host could seldom predict. Each instruction
// gets its costs at once, and the totals get theirs after the batch.
void MissQueue::filter_pages(std::span<const Request> pages) {
    const HierarchyConfig& config = hardware_->hierarchy.config();
    l2_tlb_.open([&](const auto tlb) {
        const u64 latency = config.tlbs[L2Tlb]->latency;
        const u64 walk_latency = config.walk_latency;
        u64 misses = 0;
        for (const auto [address, costs] : pages) {
            const u64 missed = tlb.use(address >> page_bits, false).has_missed;
            costs->stall_cycles += latency + missed * walk_latency;
            costs->tlb_misses[L2Tlb] += missed;
            misses += missed;
        }
        Tlbs& tlbs = hardware_->hierarchy.tlbs;
        Costs whole_batch;
        tlbs.count_l2_accesses(pages.size());
        tlbs.count_miss(L2Tlb, whole_batch, misses);
        tlbs.count_walk(whole_batch, misses);
    });
}

// Gives the requests for the level below, which it writes from `out` on.
std::span<const MissQueue::Request> MissQueue::filter_lines(CacheLevel level, std::span<const Request> lines,
                                                            Request* out) {
    Hierarchy& hierarchy = hardware_->hierarchy;
    Request* end = out;
    (level == L2 ? l2_ : l3_).open([&, level](const auto cache) {
        const unsigned line_bits = hierarchy.config().line_bits(level);
        const u64 latency = hierarchy.config().caches[level]->latency;
        u64 written_in = 0;
        u64 written_out = 0;
        Request* next = out;
        if (level == L3) {
            for (const Request& request : lines) {
                cache.prefetch(request.address >> line_bits);
            }
        }
        for (const Request request : lines) {
            const u64 block = request.address >> line_bits;
            const auto write_out = [&](const auto& outcome) {
                if (!outcome.evicts_dirty_line) return;
                *next++ = {outcome.evicted << line_bits, nullptr};
                written_out++;
            };
            if (request.costs == nullptr) {
                written_in++;
                write_out(cache.use(block, true));
                continue;
            }
            // The request is always passed on, but the list grows only if it missed.
            const auto outcome = cache.use(block, false);
            request.costs->stall_cycles += latency;
            request.costs->cache_misses[level] += outcome.has_missed;
            *next = request;
            next += outcome.has_missed;
            write_out(outcome);
        }
        end = next;
        Costs whole_batch;
        if (level == L2) hierarchy.count_write_backs(L1d, written_in);
        hierarchy.count_accesses(level, lines.size() - written_in);
        hierarchy.count_miss(level, whole_batch, next - out - written_out);
        hierarchy.count_write_backs(level, written_out);
    });
    return {out, end};
}

}  // namespace cutaway::accelerator
