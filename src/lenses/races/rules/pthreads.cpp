// What locks, condition variables, semaphores, barriers and joins order.
//
// A thread releases as it enters such a function, and acquires as it leaves. Whatever the library does in between, the
// release then comes first.
#include <cerrno>

#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

using Action = SyncFunction::Action;

// OpenMP's two locks are inside its library, and are given addresses at which no other can be.
VirtAddr object_of_call(Watcher& watcher, const SyncFunction& function) {
    switch (function.object) {
    case SyncFunction::Object::FirstArgument: return VirtAddr(watcher.argument(0));
    case SyncFunction::Object::SecondArgument: return VirtAddr(watcher.argument(1));
    default: return VirtAddr(static_cast<u64>(function.object));
    }
}

bool is_for_reading(Action action) {
    return action == Action::ReadLock || action == Action::TryReadLock;
}

SyncObject& lock_at(Watcher& watcher, VirtAddr address) {
    SyncObject& lock = watcher.process().objects[address];
    if (lock.lock == LockId{}) lock.lock = static_cast<LockId>(++watcher.process().last_lock);
    return lock;
}

// To use a lock races with nothing but its making and its end.
void touch_lock(Watcher& watcher, const PendingCall& call) {
    access_by_routine(watcher, call.place, {call.object, 1, AccessKind::AtomicRead});
}

void wait_for_lock(Watcher& watcher, const PendingCall& call) {
    if (calling_function(watcher).has_own_locks) return;
    const SyncObject& lock = lock_at(watcher, call.object);
    touch_lock(watcher, call);
    await_return(watcher, call);
    const Action action = call.sync->action;
    if (action == Action::TryLock || action == Action::TryReadLock || watcher.log().held().empty()) return;
    const LockUse wanted = {lock.lock, call.object, is_for_reading(action), call.place};
    const std::vector<LockEdge> cycle =
        watcher.process().lock_order.add(watcher.thread().id, watcher.log().held(), wanted);
    if (!cycle.empty()) report_cycle(watcher, cycle);
}

// Readers are not ordered among themselves.
void take_lock(Watcher& watcher, const PendingCall& call) {
    const SyncObject& lock = lock_at(watcher, call.object);
    const bool is_shared = is_for_reading(call.sync->action);
    watcher.acquire(lock.released);
    if (!is_shared) watcher.acquire(lock.released_by_readers);
    const ThreadIndex thread = watcher.thread().index;
    watcher.detector().tick(thread);
    watcher.log().lock(watcher.detector().epoch_of(thread), {lock.lock, call.object, is_shared, call.place});
}

void give_up_lock(Watcher& watcher, VirtAddr address) {
    SyncObject& lock = watcher.process().objects[address];
    const LockUse* held = watcher.log().find_held(address);
    watcher.release(held != nullptr && held->is_shared ? lock.released_by_readers : lock.released);
    watcher.log().unlock(watcher.detector().epoch_of(watcher.thread().index), address);
}

bool is_calling(const Thread& thread, Action action, VirtAddr object) {
    return std::ranges::any_of(thread.pending, [&](const PendingCall& call) {
        return call.sync != nullptr && call.sync->action == action && (call.object == object || !call.object);
    });
}

// The first thread to leave need not be the one that ran the function. But if it is not, then that one is still inside.
void leave_once(Watcher& watcher, VirtAddr control) {
    SyncObject& once = watcher.process().objects[control];
    if (!once.is_done) {
        once.is_done = true;
        watcher.release(once.released);
        for (const auto& [id, other] : watcher.state.threads) {
            const bool is_inside =
                other.process == watcher.thread().process && is_calling(other, Action::Once, control);
            if (is_inside) watcher.detector().release(other.index, once.released);
        }
    }
    watcher.acquire(once.released);

    // That of a call whose beginning was not seen is kept at address 0.
    const auto unknown = watcher.process().objects.find(VirtAddr());
    if (unknown != watcher.process().objects.end()) watcher.acquire(unknown->second.released);
}

// A thread that has not yet ended hands its clock over when it does.
void enter_join(Watcher& watcher, const PendingCall& call) {
    const auto ended = watcher.process().ended_threads.find(call.object);
    if (ended == watcher.process().ended_threads.end()) return await_return(watcher, call);
    watcher.acquire(ended->second);
}

// One version of a function may call another, and a spin lock starts again from its top.
bool is_same_call(const Thread& thread, const PendingCall& call) {
    if (thread.pending.empty() || thread.pending.back().sync == nullptr) return false;
    return thread.pending.back().sync->action == call.sync->action && thread.pending.back().object == call.object;
}

}  // namespace

void enter_sync_function(Watcher& watcher, const SyncFunction& function, Place place) {
    PendingCall call = {.place = place, .sync = &function, .object = object_of_call(watcher, function)};
    if (is_same_call(watcher.thread(), call)) return;
    std::map<VirtAddr, SyncObject>& objects = watcher.process().objects;
    switch (function.action) {
    case Action::Lock:
    case Action::TryLock:
    case Action::ReadLock:
    case Action::TryReadLock: return wait_for_lock(watcher, call);
    case Action::Unlock: return give_up_lock(watcher, call.object);
    case Action::Post: return watcher.release(objects[call.object].released);
    case Action::Join: return enter_join(watcher, call);
    case Action::Reset:
        objects.erase(call.object);
        if (calling_function(watcher).acts_for_program()) {
            access_by_routine(watcher, place, {call.object, 1, AccessKind::Write});
        }
        return;
    case Action::WaitOnCondition: give_up_lock(watcher, call.object); break;
    case Action::Barrier: call.number = arrive_at(watcher, objects[call.object].barrier); break;
    default: break;
    }
    await_return(watcher, call);
}

void leave_sync_function(Watcher& watcher, const PendingCall& call, CallResult result) {
    // A thread that is cancelled while it waits on a condition gets the mutex back, too.
    if (call.sync->action == Action::WaitOnCondition) return take_lock(watcher, call);
    if (!has_succeeded(*call.sync, result)) return;
    std::map<VirtAddr, SyncObject>& objects = watcher.process().objects;
    switch (call.sync->action) {
    case Action::Wait: return watcher.acquire(objects[call.object].released);
    case Action::Barrier: return depart_from(watcher, objects[call.object].barrier, call.number);
    case Action::Once: return leave_once(watcher, call.object);
    case Action::Join: return;
    default: return take_lock(watcher, call);
    }
}

// A robust mutex whose owner has died is taken all the same.
bool has_succeeded(const SyncFunction& function, CallResult result) {
    if (!result) return false;
    const auto status = static_cast<i32>(*result);
    switch (function.success) {
    case SyncFunction::Success::Zero: return status == 0 || status == EOWNERDEAD;
    case SyncFunction::Success::NotZero: return status != 0;
    default: return true;
    }
}

u64 arrive_at(Watcher& watcher, Barrier& barrier) {
    watcher.release(barrier.arrived);
    return barrier.round;
}

void depart_from(Watcher& watcher, Barrier& barrier, u64 round) {
    if (round == barrier.round) {
        barrier.passed = barrier.arrived;
        barrier.round++;
    }
    watcher.acquire(barrier.passed);
}

// Whoever takes a mutex that it still holds does so after its death.
void hand_over_to_joiners(Watcher& watcher, VirtAddr handle) {
    const Thread& ending = watcher.thread();
    VectorClock& last_words = watcher.process().ended_threads[handle] = {};
    watcher.detector().publish(ending.index, last_words);
    for (const LockUse& held : watcher.log().held()) {
        watcher.process().objects[held.address].released.join(last_words);
    }
    for (const auto& [id, other] : watcher.state.threads) {
        if (other.process == ending.process && is_calling(other, Action::Join, handle)) {
            watcher.detector().acquire(other.index, last_words);
        }
    }
}

}  // namespace cutaway::races
