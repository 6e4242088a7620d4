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
    filters_ = may_wait_ && host_can_filter() && config.caches[L1d]->write_allocate && suits(L2) &&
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

void MissQueue::filter_pages(std::span<const Request> pages) {
    for (size_t index = 0; index < pages.size(); index++) {
        probes_[index] = l2_tlb_.probe(pages[index].address >> page_bits, false);
    }
    l2_tlb_.filter({probes_.data(), pages.size()}, replaced_.data());

    Tlbs& tlbs = hardware_->hierarchy.tlbs;
    const u64 latency = hardware_->hierarchy.config().tlbs[L2Tlb]->latency;
    tlbs.count_l2_accesses(pages.size());
    for (size_t index = 0; index < pages.size(); index++) {
        Costs& costs = *pages[index].costs;
        costs.stall_cycles += latency;
        if (l2_tlb_.has_same_tag(probes_[index].word, replaced_[index])) continue;
        tlbs.count_miss(L2Tlb, costs);
        tlbs.count_walk(costs);
    }
}

// Gives the requests for the level below, which it writes from `out` on.
std::span<const MissQueue::Request> MissQueue::filter_lines(CacheLevel level, std::span<const Request> lines,
                                                            Request* out) {
    Hierarchy& hierarchy = hardware_->hierarchy;
    PackedCache& cache = level == L2 ? l2_ : l3_;
    const unsigned line_bits = hierarchy.config().line_bits(level);
    for (size_t index = 0; index < lines.size(); index++) {
        probes_[index] = cache.probe(lines[index].address >> line_bits, lines[index].costs == nullptr);
    }
    cache.filter({probes_.data(), lines.size()}, replaced_.data());

    const u64 latency = hierarchy.config().caches[level]->latency;
    u64 write_backs = 0;
    Request* next = out;
    for (size_t index = 0; index < lines.size(); index++) {
        const Request request = lines[index];
        const u32 old = replaced_[index];
        const bool has_missed = !cache.has_same_tag(probes_[index].word, old);
        if (request.costs != nullptr) {
            // The request is always written out, but the list grows only if it missed.
            request.costs->stall_cycles += latency;
            *next = request;
            next += has_missed ? 1 : 0;
        } else {
            write_backs++;
        }
        if (has_missed & cache.is_dirty(old)) {
            *next++ = {cache.block_of(old, request.address >> line_bits) << line_bits, nullptr};
        }
    }

    if (level == L2) hierarchy.count_write_backs(L1d, write_backs);
    hierarchy.count_accesses(level, lines.size() - write_backs);
    for (const Request& request : std::span(out, next)) {
        request.costs != nullptr ? hierarchy.count_miss(level, *request.costs) : hierarchy.count_write_backs(level, 1);
    }
    return {out, next};
}

}  // namespace cutaway::accelerator
