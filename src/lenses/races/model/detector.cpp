#include "lenses/races/model/detector.h"

namespace cutaway::races {
namespace {

// Compilers treat a consume as an acquire.
bool acquires(MemoryOrder order) {
    return order != MemoryOrder::Relaxed && order != MemoryOrder::Release;
}

bool releases(MemoryOrder order) {
    return order == MemoryOrder::Release || order == MemoryOrder::AcquireRelease ||
           order == MemoryOrder::SequentiallyConsistent;
}

}  // namespace

// A thread whose whole life is known to the new one may as well be its past, so the two can share an index. A server's
// detached threads never become known. Once there are many, the oldest gives up its index all the same.
ThreadIndex Detector::choose_index(const VectorClock& known) {
    constexpr size_t most_ended = 64;
    std::vector<ThreadIndex> ended;
    for (ThreadIndex index = 0; index < threads_.size(); index++) {
        if (threads_[index].end_number == 0) continue;
        if (known[index] >= epoch_of(index)) return index;
        ended.push_back(index);
    }
    if (ended.size() < most_ended) return threads_.size();
    has_forgotten_ = true;
    return std::ranges::min(ended, {}, [&](ThreadIndex index) { return threads_[index].end_number; });
}

ThreadIndex Detector::start_thread(std::optional<ThreadIndex> parent) {
    Timeline started;
    if (parent) release(*parent, started.clock);
    const ThreadIndex index = choose_index(started.clock);
    if (index == threads_.size()) threads_.emplace_back();
    started.clock.set(index, epoch_of(index));
    threads_[index] = std::move(started);
    tick(index);
    return index;
}

void Detector::end_thread(ThreadIndex thread) {
    threads_[thread].end_number = ++ended_threads_;
}

void Detector::release(ThreadIndex thread, VectorClock& into) {
    publish(thread, into);
    tick(thread);
}

// A clock that has run out stands still, and all that its thread does from then on seems to be ordered.
void Detector::tick(ThreadIndex thread) {
    has_forgotten_ |= epoch_of(thread) == last_epoch;
    threads_[thread].clock.set(thread, std::min(epoch_of(thread) + 1, last_epoch));
}

void Detector::access(ThreadIndex thread, Place place, const MemoryUse& use, std::vector<Conflict>& conflicts) {
    const Stamp stamp = stamp_of(epoch_of(thread)) + stamp_of(place.context) + stamp_of(place.site);
    history_.record({thread, threads_[thread].clock, stamp}, use, conflicts);
}

Detector::Atomic& Detector::atomic_at(VirtAddr address) {
    const auto [found, is_new] = atomics_.try_emplace(address);
    if (is_new) history_.note_atomic(address);
    return found->second;
}

// A load learns what the store that it reads has released. That store heads a release sequence, which any thread's
// read-modify-write carries on, and which a store by another thread ends (C11 5.1.2.4).
void Detector::access_atomically(ThreadIndex thread, Place place, VirtAddr address, u64 size, AtomicOperation operation,
                                 MemoryOrder order, std::vector<Conflict>& conflicts) {
    Timeline& own = threads_[thread];
    Atomic& variable = atomic_at(address);
    if (operation != AtomicOperation::Store) {
        // One load may take in two variables, as that of both counts of a shared_ptr does.
        for (auto part = atomics_.find(address); part != atomics_.end() && part->first < address + size; ++part) {
            (acquires(order) ? own.clock : own.unfenced).join(part->second.released);
        }
    }
    const bool is_load = operation == AtomicOperation::Load;
    access(thread, place, {address, size, is_load ? AccessKind::AtomicRead : AccessKind::AtomicWrite}, conflicts);
    if (is_load) return;

    if (operation == AtomicOperation::Store && variable.head != thread) variable.released.clear();
    if (operation == AtomicOperation::Store || releases(order)) variable.head = thread;
    if (releases(order)) {
        release(thread, variable.released);
    } else {
        variable.released.join(own.fenced);
    }
}

// A fence lends its order to the relaxed loads before it and the relaxed stores after it (C11 7.17.4).
void Detector::fence(ThreadIndex thread, MemoryOrder order) {
    Timeline& own = threads_[thread];
    if (acquires(order)) own.clock.join(own.unfenced);
    if (releases(order)) release(thread, own.fenced);
}

void Detector::expect_atomic(ThreadIndex thread, VirtAddr address) {
    if (atomics_.contains(address)) return;
    atomic_at(address);
    tick(thread);
}

bool Detector::has_atomic(VirtAddr start, u64 size) const {
    if (!history_.may_hold_atomic(start)) return false;
    const auto found = atomics_.lower_bound(start);
    return found != atomics_.end() && found->first < start + size;
}

void Detector::forget_atomics(VirtAddr start, u64 size) {
    atomics_.erase(atomics_.lower_bound(start), atomics_.lower_bound(start + size));
}

// What the other thread knew when it stored is no longer known. All that it knows now is released in its place.
void Detector::take_as_atomic(const Conflict& earlier) {
    Atomic& variable = atomic_at(earlier.use.address);
    if (is_write(earlier.use.kind)) release(earlier.thread, variable.released);
    history_.forget(earlier.use.address, earlier.use.size);
}

void Detector::forget(VirtAddr start, u64 size) {
    forget_atomics(start, size);
    history_.forget(start, size);
}

}  // namespace cutaway::races
