#include "hardware/bus.h"

#include "base/bits.h"

namespace cutaway {
namespace {

// What a line that would otherwise have been in the L1d costs to fetch from just below the bus.
u64 latency_of_refetch(const HierarchyConfig& config) {
    const u64 past_l2 = config.caches[L1d] && config.caches[L2] ? config.caches[L2]->latency : 0;
    return past_l2 + (config.caches[L3] ? config.caches[L3]->latency : config.memory_latency);
}

// To shift a whole set is slow, and few lines are longer than its first word.
ByteSet bytes_at(u64 offset, u64 size) {
    constexpr u64 bits_in_word = 64;
    return offset + size <= bits_in_word ? ByteSet(low_mask(size) << offset) : ByteSet(low_mask(size)) << offset;
}

}  // namespace

Bus::Bus(const HierarchyConfig& config, u32 cores)
    : filter_(cores),
      line_bits_(config.line_bits(L1d)),
      has_work_((config.caches[L1d] || config.caches[L2]) && !find_incoherence(config)) {}

void Bus::access(Hierarchy& hierarchy, VirtAddr address, PhysAddr physical, u64 size, bool writes, Costs& costs) {
    const u32 core = hierarchy.running_core();
    const u64 block = block_of(physical);
    if (!filter_.allows(core, block, writes)) request(hierarchy, physical, writes, costs);
    if (!monitor.is_watching(block)) return;

    const u64 offset = address.value & low_mask(line_bits_);
    monitor.note_access(block, core, address - offset, bytes_at(offset, size), writes);
}

// A read needs nothing from the cores that only read.
CoreSet Bus::snoopers(u32 core, PhysAddr address, bool writes) const {
    const u64 block = block_of(address);
    return filter_.allows(core, block, writes) ? 0 : filter_.others_that_may(core, block, !writes);
}

void Bus::request(Hierarchy& hierarchy, PhysAddr address, bool writes, Costs& costs) {
    const u32 core = hierarchy.running_core();
    const u64 block = block_of(address);
    const bool had_lost = monitor.is_watching(block) && monitor.has_lost(block, core);
    bool is_transfer = false;
    bool has_invalidated = false;
    for (const u32 other : set_bits(snoopers(core, address, writes))) {
        const LineState state = snoop(hierarchy, other, address, writes);
        is_transfer |= state == LineState::Modified;
        has_invalidated |= writes && state != LineState::Invalid;
    }
    const bool is_alone = filter_.others_that_may(core, block, false) == 0;
    filter_.set_rights(core, block, true, is_alone);
    if (!is_transfer && !has_invalidated && !had_lost) return;

    const HierarchyConfig& config = hierarchy.config();
    u64 stall = has_invalidated ? config.invalidation_latency : 0;
    if (is_transfer) stall = config.transfer_latency;
    hierarchy.stall(stall, costs);
    costs.coherence_misses++;

    // The caches charge for fetching the line, but that too is coherence's doing.
    if (is_transfer || had_lost) stall += latency_of_refetch(config);
    missed_blocks.push_back(block);
    statistics_.misses++;
    statistics_.transfers += is_transfer ? 1 : 0;
    statistics_.stall_cycles += stall;
    if (monitor.is_watching(block)) monitor.note_miss(block, stall);
}

// Gives the state that the core had.
LineState Bus::snoop(Hierarchy& hierarchy, u32 core, PhysAddr address, bool invalidates) {
    const u64 block = block_of(address);
    const LineState state = state_in(hierarchy, core, address);
    const bool keeps_copy = state != LineState::Invalid && !invalidates;
    filter_.set_rights(core, block, keeps_copy, false);
    if (state == LineState::Invalid) return state;

    if (state == LineState::Modified) hierarchy.write_below(L2, address);
    for (const CacheLevel level : {L1d, L2}) {
        Cache* const cache = hierarchy.cache(level, core);
        Cache::Line* const line = cache != nullptr ? cache->find(block) : nullptr;
        if (line == nullptr) continue;
        line->state = Cache::State::Clean;
        if (!invalidates) continue;
        cache->invalidate(block);
        if (MissClassifier* classifier = hierarchy.classifier(level, core)) classifier->note_invalidation(block);
    }
    if (!invalidates) return state;
    statistics_.invalidations++;
    if (u64{1} << line_bits_ <= longest_watched_line) monitor.note_loss(block, core);
    return state;
}

LineState Bus::state_in(const Hierarchy& hierarchy, u32 core, PhysAddr address) const {
    const u64 block = block_of(address);
    bool is_held = false;
    for (const CacheLevel level : {L1d, L2}) {
        const Cache* const cache = hierarchy.cache(level, core);
        const Cache::Line* const line = cache != nullptr ? cache->find(block) : nullptr;
        if (line != nullptr && line->state == Cache::State::Dirty) return LineState::Modified;
        is_held |= line != nullptr;
    }
    if (!is_held) return LineState::Invalid;
    return filter_.allows(core, block, true) ? LineState::Exclusive : LineState::Shared;
}

}  // namespace cutaway
