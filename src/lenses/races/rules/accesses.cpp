// Decides whether an instruction's access is a plain one or an atomic one, and with which order.
//
// A mark says so for certain. Without one, a locked instruction is atomic, and has the strongest order, as it does on
// x86. An ordinary load of a variable that has been used atomically is taken for an acquire, unless it is known to be
// plain (unmarked_atomics.cpp). In code without marks, an ordinary store to it is taken for a release.
#include <utility>

#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

struct AtomicAccess {
    AtomicOperation operation = AtomicOperation::Load;
    MemoryOrder order = MemoryOrder::Relaxed;
};

// An operation such as fetch_or is a loop of a load and a compare-and-exchange, so its mark lasts until that succeeds.
AtomicAccess take_announced(Thread& thread, Probe::Event event) {
    using Kind = AtomicMark::Kind;
    const AnnouncedAtomic announced = *thread.announced;
    const bool writes = event == Probe::Event::Write || event == Probe::Event::LockedWrite;
    const bool is_end_of_exchange = announced.kind == Kind::CompareExchange && event == Probe::Event::FailedExchange;
    if (!writes && announced.kind != Kind::Load && !is_end_of_exchange) return {};

    thread.announced.reset();
    if (is_end_of_exchange) return {AtomicOperation::Load, announced.failure_order};
    if (announced.kind == Kind::Load) return {AtomicOperation::Load, announced.order};
    return {announced.kind == Kind::Store ? AtomicOperation::Store : AtomicOperation::ReadModifyWrite, announced.order};
}

// Such a store may be relaxed, and then it would not end the release sequence of its own thread. So it ends none.
AtomicAccess guess_from_plain(bool writes) {
    if (writes) return {AtomicOperation::ReadModifyWrite, MemoryOrder::Release};
    return {AtomicOperation::Load, MemoryOrder::Acquire};
}

std::optional<AtomicAccess> classify_access(Watcher& watcher, const Probe& probe, VirtAddr address) {
    Thread& thread = watcher.thread();
    if (thread.announced && thread.announced->address == address) return take_announced(thread, probe.event);
    if (probe.event == Probe::Event::LockedWrite) {
        return AtomicAccess{AtomicOperation::ReadModifyWrite, MemoryOrder::SequentiallyConsistent};
    }
    if (probe.event == Probe::Event::FailedExchange) return guess_from_plain(false);
    if (!watcher.detector().has_atomic(address, probe.size)) return std::nullopt;

    const bool writes = probe.event == Probe::Event::Write;
    const bool is_plain = writes ? watcher.code[probe.site].function->has_marks()
                                 : is_plain_load(watcher, probe.site, {address, probe.size});
    if (probe.size <= sizeof(u64) && !is_plain) return guess_from_plain(writes);
    if (writes) watcher.detector().forget_atomics(address, probe.size);
    return std::nullopt;
}

// Returns whether any of the accesses was atomic after all.
bool settle_conflicts(Watcher& watcher, Place place, const MemoryUse& use) {
    if (watcher.conflicts.empty()) return false;
    bool was_atomic = false;
    for (const Conflict& conflict : std::exchange(watcher.conflicts, {})) {
        if (!judge_conflict(watcher, place, use, conflict)) continue;
        watcher.detector().take_as_atomic(conflict);
        was_atomic = true;
    }
    return was_atomic;
}

MemoryOrder order_in(u64 byte) {
    constexpr u64 strongest = static_cast<u64>(MemoryOrder::SequentiallyConsistent);
    return static_cast<MemoryOrder>(std::min<u64>(byte & 0xff, strongest));
}

}  // namespace

void access_by_instruction(Watcher& watcher, const Probe& probe, VirtAddr address) {
    const ThreadIndex thread = watcher.thread().index;
    const Place place = {watcher.context(), probe.site};
    const auto access_atomically = [&](const AtomicAccess& atomic) {
        watcher.detector().access_atomically(thread, place, address, probe.size, atomic.operation, atomic.order,
                                             watcher.conflicts);
        const bool is_load = atomic.operation == AtomicOperation::Load;
        return settle_conflicts(watcher, place,
                                {address, probe.size, is_load ? AccessKind::AtomicRead : AccessKind::AtomicWrite});
    };

    // If the other access turns out to have been a release, this one is made again, so that it acquires.
    if (const std::optional<AtomicAccess> atomic = classify_access(watcher, probe, address)) {
        if (access_atomically(*atomic)) access_atomically(*atomic);
        return;
    }
    const bool writes = probe.event == Probe::Event::Write;
    const MemoryUse use = {address, probe.size, writes ? AccessKind::Write : AccessKind::Read};
    watcher.detector().access(thread, place, use, watcher.conflicts);
    if (settle_conflicts(watcher, place, use)) access_atomically(guess_from_plain(writes));
}

// A negative size is the caller's mistake, and the routine is about to crash on it.
void access_by_routine(Watcher& watcher, Place place, const MemoryUse& use) {
    constexpr u64 largest = u64{1} << 31;
    if (use.size >= largest) return;
    watcher.detector().access(watcher.thread().index, place, use, watcher.conflicts);
    settle_conflicts(watcher, place, use);
}

void follow_mark(Watcher& watcher, const Probe& probe) {
    const auto kind = static_cast<AtomicMark::Kind>(probe.mark_kind);
    const VirtAddr address((*watcher.registers)[probe.mark_address]);
    const u64 orders = (*watcher.registers)[probe.mark_order];
    Thread& thread = watcher.thread();
    if (kind == AtomicMark::Kind::Fence) return watcher.detector().fence(thread.index, order_in(orders));
    thread.announced = {kind, address, order_in(orders), order_in(orders >> 8)};
    watcher.detector().expect_atomic(thread.index, address);
}

void forget_memory(Process& process, VirtAddr start, u64 size) {
    if (start + size <= start) return;
    process.detector.forget(start, size);
    process.objects.erase(process.objects.lower_bound(start), process.objects.lower_bound(start + size));
}

}  // namespace cutaway::races
