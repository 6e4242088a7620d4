#include "accelerator/miss_queue.h"

#include <utility>

namespace cutaway::accelerator {

MissQueue::MissQueue(Context& context) : ends_(context.miss_queue), miss_(context.state.miss) {
    ends_.next_page = pages_.data();
    ends_.next_line = lines_.data();
}

void MissQueue::attach(Hardware& hardware, bool may_wait) {
    Hierarchy& hierarchy = hardware.hierarchy;
    const HierarchyConfig& config = hierarchy.config();
    hardware_ = &hardware;
    may_wait_ = may_wait && !config.walks_use_caches;
    ends_.room = 0;
    if (!may_wait_) return;

    has_stores_ = std::ranges::any_of(config.caches, [](const auto& cache) { return cache && !cache->write_allocate; });
    for (Core& core : cores_) {
        core.is_attached = false;
    }
    attach_level(L3);
    switch_core(hardware.running_core());
}

void MissQueue::attach_level(CacheLevel level) {
    Hierarchy& hierarchy = hardware_->hierarchy;
    const std::optional<CacheConfig>& cache = hierarchy.config().caches[level];
    if (!cache) return;
    const u64 block_count = hardware_->ram.frame_count() * page_size / cache->line;
    copy_of(level).cache.attach(*hierarchy.cache(level), block_count);
    if (hierarchy.config().classify_misses) copy_of(level).classifier.load(*hierarchy.classifier(level), block_count);
}

void MissQueue::switch_core(u32 core) {
    if (!may_wait_) return;
    while (cores_.size() <= core) {
        cores_.emplace_back();
    }
    running_ = &cores_[core];
    if (std::exchange(running_->is_attached, true)) return;
    if (Cache* tlb = hardware_->hierarchy.tlbs.level(L2Tlb))
        running_->l2_tlb.attach(*tlb, user_space_end.page_number());
    attach_level(L2);
}

PackedCache* MissQueue::l2_of(u32 core) {
    const bool is_copied = may_wait_ && core < cores_.size() && cores_[core].is_attached;
    return is_copied && hardware_->hierarchy.cache(L2) != nullptr ? &cores_[core].l2.cache : nullptr;
}

// The kernel has changed the plain TLBs, but those were stale. So they are brought up to date, and changed again.
void MissQueue::forget(const Invalidations& invalidations) {
    if (!may_wait_ || (invalidations.flushed_tlbs == 0 && invalidations.shootdowns.empty())) return;
    for (u32 core = 0; core < cores_.size(); core++) {
        Cache* const tlb = cores_[core].is_attached ? hardware_->hierarchy.tlbs.level(L2Tlb, core) : nullptr;
        if (tlb == nullptr) continue;
        cores_[core].l2_tlb.store();
        if (bit(invalidations.flushed_tlbs, core)) tlb->invalidate_all();
        for (const Shootdown& shootdown : invalidations.shootdowns) {
            if (bit(shootdown.cores, core)) tlb->invalidate(shootdown.page.page_number());
        }
    }
}

void MissQueue::store() {
    if (!may_wait_) return;
    const HierarchyConfig& config = hardware_->hierarchy.config();
    const auto store_level = [&](CacheLevel name, Level& level) {
        if (config.caches[name]) level.cache.store();
        if (config.caches[name] && config.classify_misses) level.classifier.store();
    };
    for (Core& core : cores_) {
        if (!core.is_attached) continue;
        if (config.tlbs[L2Tlb]) core.l2_tlb.store();
        store_level(L2, core.l2);
    }
    store_level(L3, l3_);
}

void MissQueue::serve() {
    const std::span pages(pages_.data(), std::exchange(ends_.next_page, pages_.data()));
    const std::span<const Request> lines(lines_.data(), std::exchange(ends_.next_line, lines_.data()));
    ends_.room = may_wait_ ? batch_size : 0;
    if (pages.empty() && lines.empty()) return;  // the machine may be gone by now
    if (!may_wait_) return serve_plainly(pages, lines);
    Hierarchy& hierarchy = hardware_->hierarchy;
    if (hierarchy.tlbs.level(L2Tlb) == nullptr) {
        serve_plainly(pages, {});
    } else if (!pages.empty()) {
        filter_pages(pages);
    }
    if (lines.empty()) return;
    if (hierarchy.cache(L2) == nullptr && hierarchy.cache(L3) == nullptr) return serve_plainly({}, lines);

    const bool has_l2 = hierarchy.cache(L2) != nullptr;
    Filtered filtered = filter_lines(has_l2 ? L2 : L3, lines);
    hierarchy.count_write_backs(L1d, lines.size() - filtered.accesses);
    if (has_l2 && hierarchy.cache(L3) != nullptr) filtered = filter_lines(L3, filtered.rest);
    count_memory_accesses(filtered.rest);
}

void MissQueue::count_memory_accesses(std::span<const Request> lines) {
    const u64 latency = hardware_->hierarchy.config().memory_latency;
    u64 accesses = 0;
    for (const Request& request : lines) {
        if (request.costs == nullptr) continue;
        request.costs->stall_cycles += latency;
        accesses++;
    }
    Costs whole_batch;
    hardware_->hierarchy.count_memory_access(whole_batch, accesses);
}

// The L1i and the L1d have the same level below them, and only the L1d writes.
void MissQueue::serve_plainly(std::span<const Request> pages, std::span<const Request> lines) {
    for (const auto& [address, costs] : pages) {
        const Miss::Translation translation = hardware_->hierarchy.tlbs.ask_below(address >> page_bits, *costs);
        if (translation == Miss::Translation::Walk) hardware_->cache_walk(VirtAddr(address), *costs);
        miss_.include(translation);
    }
    for (const auto& [marked, costs] : lines) {
        const PhysAddr address(marked & ~store_bit);
        if (costs == nullptr) {
            hardware_->hierarchy.write_below(L1d, address);
        } else {
            miss_.include(hardware_->hierarchy.ask_below(L1d, address, marked != address.value, *costs), address);
        }
    }
}

void MissQueue::load_sets(const auto cache, std::span<const Request> requests, unsigned block_bits) {
    if (cache.is_all_loaded()) return;
    for (const Request& request : requests) {
        cache.load((request.address & ~store_bit) >> block_bits);
    }
}

// Both filters count without branching on a miss, which the host could seldom predict. Each instruction
// gets its costs at once, and the totals get theirs after the batch.
void MissQueue::filter_pages(std::span<const Request> pages) {
    const HierarchyConfig& config = hardware_->hierarchy.config();
    running_->l2_tlb.open(true, [&](const auto tlb) {
        load_sets(tlb, pages, page_bits);
        const u64 latency = config.tlbs[L2Tlb]->latency;
        const std::array stalls = {latency, latency + config.walk_latency};
        u64 misses = 0;
        for (const auto [address, costs] : pages) {
            const u64 missed = tlb.template use<page_bits>(address, false).has_missed;
            costs->stall_cycles += stalls[missed];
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

// These are the rules of Hierarchy::ask_below() and write_below(), for one level.
template <typename Port>
MissQueue::Filtered MissQueue::filter_lines_through(const Port cache, CacheLevel level,
                                                    std::span<const Request> lines) {
    Hierarchy& hierarchy = hardware_->hierarchy;
    const CacheConfig config = *hierarchy.config().caches[level];
    const unsigned line_bits = std::countr_zero(config.line);
    const bool writes_back = Port::is_usual || config.write_back;
    BatchClassifier* const classifier = hierarchy.config().classify_misses ? &copy_of(level).classifier : nullptr;
    std::array<u64, 3> kinds{};
    Request* const out = list_below(level);
    Request* next = out;
    u64 written_in = 0;
    u64 written_out = 0;
    u64 passed_by = 0;

    for (const Request request : lines) {
        const bool is_write_back = request.costs == nullptr;
        const u64 address = request.address & ~store_bit;
        const u64 block = address >> line_bits;
        const bool writes = is_write_back || address != request.address;
        const bool allocates = Port::is_usual || !writes || config.write_allocate;
        PackedCache::Outcome outcome;
        if (is_write_back) {
            outcome = cache.use(block, writes_back, allocates);
            written_in++;
        } else {
            // The request is always passed on, but the list grows only if it missed.
            outcome = cache.use(block, writes && writes_back, allocates);
            request.costs->stall_cycles += config.latency;
            request.costs->cache_misses[level] += outcome.has_missed;
            *next = {allocates ? address : request.address, request.costs};
            next += outcome.has_missed;
        }

        const bool passes_by = !allocates && outcome.has_missed != 0;
        if (is_write_back && passes_by) {
            *next++ = request;
            passed_by++;
        } else if (classifier != nullptr) {
            kinds[static_cast<size_t>(classifier->observe(block))] += is_write_back ? 0 : outcome.has_missed;
        }
        if (outcome.evicts_dirty_line != 0 || (writes && !writes_back && !passes_by)) {
            *next++ = {writes_back ? outcome.evicted << line_bits : address, nullptr};
            written_out++;
        }
    }
    for (const MissKind kind : {MissKind::Cold, MissKind::Conflict, MissKind::Capacity}) {
        hierarchy.count_kind(level, kind, kinds[static_cast<size_t>(kind)]);
    }
    return count(level, {out, next}, lines.size() - written_in, next - out - written_out - passed_by, written_out);
}

// The same for a usual cache with lines of the usual size, whose misses are not classified, and which is sent no
// stores. It is a function of its own, so that all it needs stays in the host's registers.
template <CacheLevel Name, typename Port>
MissQueue::Filtered MissQueue::filter_usual_lines(const Port cache, std::span<const Request> lines) {
    const u64 latency = hardware_->hierarchy.config().caches[Name]->latency;
    Request* next = list_below(Name);
    u64 written_in = 0;
    u64 written_out = 0;
    const auto write_out = [&](const PackedCache::Outcome& outcome) {
        if (outcome.evicts_dirty_line == 0) [[likely]]
            return;
        *next++ = {outcome.evicted << usual_line_bits, nullptr};
        written_out++;
    };
#pragma GCC unroll 2
    for (const auto [address, costs] : lines) {
        if (costs == nullptr) {
            written_in++;
            write_out(cache.template use<usual_line_bits>(address, true));
            continue;
        }
        const PackedCache::Outcome outcome = cache.template use<usual_line_bits>(address, false);
        costs->stall_cycles += latency;
        costs->cache_misses[Name] += outcome.has_missed;
        *next = {address, costs};
        next += outcome.has_missed;
        write_out(outcome);
    }
    const std::span rest(list_below(Name), next);
    return count(Name, rest, lines.size() - written_in, rest.size() - written_out, written_out);
}

MissQueue::Filtered MissQueue::count(CacheLevel level, std::span<const Request> rest, u64 accesses, u64 misses,
                                     u64 written_out) {
    Costs whole_batch;
    hardware_->hierarchy.count_accesses(level, accesses);
    hardware_->hierarchy.count_miss(level, whole_batch, misses);
    hardware_->hierarchy.count_write_backs(level, written_out);
    return {rest, accesses};
}

// The L3's tables are too large to stay in the host's cache, so the host is asked for a whole batch's parts at once.
void MissQueue::prefetch_from_l3(const auto cache, std::span<const Request> lines) {
    const HierarchyConfig& config = hardware_->hierarchy.config();
    const unsigned line_bits = config.line_bits(L3);
    for (const Request& request : lines) {
        cache.prefetch((request.address & ~store_bit) >> line_bits);
    }
    for (const Request& request : lines.first(config.classify_misses ? lines.size() : 0)) {
        copy_of(L3).classifier.prefetch((request.address & ~store_bit) >> line_bits);
    }
}

MissQueue::Filtered MissQueue::filter_lines(CacheLevel level, std::span<const Request> lines) {
    const HierarchyConfig& config = hardware_->hierarchy.config();
    Filtered filtered;
    const auto filter = [&](const auto cache) {
        load_sets(cache, lines, config.line_bits(level));
        if (level == L3) prefetch_from_l3(cache, lines);
        if constexpr (decltype(cache)::is_usual) {
            if (!config.classify_misses && config.line_bits(level) == usual_line_bits && !has_stores_) {
                filtered = level == L2 ? filter_usual_lines<L2>(cache, lines) : filter_usual_lines<L3>(cache, lines);
                return;
            }
        }
        filtered = filter_lines_through(cache, level, lines);
    };
    copy_of(level).cache.open(config.caches[level]->write_back && config.caches[level]->write_allocate, filter);
    return filtered;
}

}  // namespace cutaway::accelerator
