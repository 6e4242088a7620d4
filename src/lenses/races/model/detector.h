// The happens-before order among the threads of one process, and the accesses that it leaves unordered.
//
// It knows nothing of instructions or libraries. All ways to synchronise come down to two steps on some vector clock: a
// release adds to it what the thread has done, and an acquire learns what is in it. The caller keeps those clocks, one
// for each mutex, semaphore or pipe. Only those of atomic variables are kept here, with the rules of C11.
#pragma once

#include <map>
#include <optional>

#include "lenses/races/model/access_history.h"

namespace cutaway::races {

// The compilers number them so, too.
enum class MemoryOrder : u8 { Relaxed, Consume, Acquire, Release, AcquireRelease, SequentiallyConsistent };

enum class AtomicOperation : u8 { Load, Store, ReadModifyWrite };

class Detector {
public:
    // A thread starts out knowing all that its parent has done.
    ThreadIndex start_thread(std::optional<ThreadIndex> parent);
    void end_thread(ThreadIndex thread);
    Epoch epoch_of(ThreadIndex thread) const { return threads_[thread].clock[thread]; }
    size_t index_count() const { return threads_.size(); }

    void acquire(ThreadIndex thread, const VectorClock& from) { threads_[thread].clock.join(from); }
    void release(ThreadIndex thread, VectorClock& into);

    // The two halves of a release. What the thread does between them counts as released too.
    void publish(ThreadIndex thread, VectorClock& into) const { into.join(threads_[thread].clock); }
    void tick(ThreadIndex thread);

    // These add to `conflicts`.
    void access(ThreadIndex thread, Place place, const MemoryUse& use, std::vector<Conflict>& conflicts);
    void access_atomically(ThreadIndex thread, Place place, VirtAddr address, u64 size, AtomicOperation operation,
                           MemoryOrder order, std::vector<Conflict>& conflicts);
    void fence(ThreadIndex thread, MemoryOrder order);

    // For a thread that is about to use an atomic variable. Its access then cannot take a shortcut as a plain one.
    void expect_atomic(ThreadIndex thread, VirtAddr address);

    // Whether an atomic variable starts among these bytes.
    bool has_atomic(VirtAddr start, u64 size) const;
    void forget_atomics(VirtAddr start, u64 size);

    // For an access that was taken for a plain one, and turns out to have been atomic.
    void take_as_atomic(const Conflict& earlier);

    // For memory that starts a new life.
    void forget(VirtAddr start, u64 size);

    AccessHistory& history() { return history_; }

    // Whether it has met one of its limits, and so may have missed a race.
    bool has_forgotten() const { return has_forgotten_ || (history_.has_overflowed() && threads_.size() > 1); }

private:
    struct Timeline {
        VectorClock clock;
        VectorClock fenced;    // its clock at its last release fence
        VectorClock unfenced;  // what its relaxed loads have seen, which an acquire fence would give it
        u64 end_number = 0;    // counts the threads that have ended, and is 0 while it lives
    };

    struct Atomic {
        VectorClock released;
        std::optional<ThreadIndex> head;  // the thread whose store began the release sequence
    };

    ThreadIndex choose_index(const VectorClock& known);
    Atomic& atomic_at(VirtAddr address);

    std::vector<Timeline> threads_;
    std::map<VirtAddr, Atomic> atomics_;
    AccessHistory history_;
    u64 ended_threads_ = 0;
    bool has_forgotten_ = false;
};

}  // namespace cutaway::races
