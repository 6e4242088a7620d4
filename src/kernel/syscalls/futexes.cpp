// The futex call: sleep if a word still has the value that the caller saw, or wake those who sleep on it.
#include "kernel/process/futex.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

Channel channel_at(Call& call, VirtAddr address) {
    require(address.value % sizeof(u32) == 0, EINVAL);
    return futex_channel(call.kernel, call.process, address);
}

Nanoseconds absolute_deadline(Call& call, VirtAddr time, bool is_date) {
    const Nanoseconds value = call.read_timeout(time);
    return is_date && value != never ? value - call.kernel.boot_date : value;
}

i64 sleep_on(Call& call, VirtAddr address, Nanoseconds deadline, u32 mask, OnHandler on_handler) {
    if (call.kernel.now() >= deadline) return -ETIMEDOUT;
    const Wait wait{
        WaitReason::Futex, static_cast<i64>(address.value), channel_at(call, address), deadline, false, mask};
    return call.block(wait, on_handler);
}

i64 wait(Call& call, VirtAddr address, u32 expected, Nanoseconds deadline, u32 mask) {
    require(mask != 0, EINVAL);
    if (call.pending.progress != 0) return 0;
    const bool has_ended =
        call.pending.has_blocked && (call.kernel.now() >= deadline || next_signal(call.kernel, call.thread) != 0);
    if (!has_ended && call.memory.get<u32>(address) != expected) return -EAGAIN;
    return sleep_on(call, address, deadline, mask, deadline == never ? OnHandler::RestartIfAsked : OnHandler::Fail);
}

i64 requeue(Call& call, VirtAddr from, VirtAddr to, u32 most_woken, u32 most_moved) {
    const Channel destination = channel_at(call, to);
    const u32 woken = wake_futex(call.kernel, channel_at(call, from), most_woken);
    std::vector<Pid> moved = sleepers_on(call.kernel, channel_at(call, from));
    moved.resize(std::min<size_t>(moved.size(), most_moved));
    for (const Pid id : moved) {
        Thread& sleeper = call.kernel.threads.at(id);
        Wait wait = *sleeper.wait;
        wait.channel = destination;
        wake(call.kernel, sleeper);
        put_to_sleep(call.kernel, sleeper, wait);
    }
    return woken + std::ssize(moved);
}

// For these mutexes the word holds its owner's id. They lend priority on Linux; here all threads are equal anyway.
i64 lock_owned(Call& call, VirtAddr address, std::optional<Nanoseconds> deadline) {
    const u32 word = call.memory.get<u32>(address);
    const auto owner = static_cast<Pid>(word & FUTEX_TID_MASK);
    require(owner != call.thread.id, EDEADLK);
    if (!exists(owner)) {
        const u32 waiters = sleepers_on(call.kernel, channel_at(call, address)).empty() ? 0 : FUTEX_WAITERS;
        call.memory.put<u32>(address, (word & FUTEX_OWNER_DIED) | waiters | number(call.thread.id));
        return 0;
    }
    if (!deadline) return -EAGAIN;
    call.memory.put<u32>(address, word | FUTEX_WAITERS);
    return sleep_on(call, address, *deadline, FUTEX_BITSET_MATCH_ANY, OnHandler::Restart);
}

i64 unlock_owned(Call& call, VirtAddr address) {
    require(static_cast<Pid>(call.memory.get<u32>(address) & FUTEX_TID_MASK) == call.thread.id, EPERM);
    call.memory.put<u32>(address, 0);
    wake_futex(call.kernel, channel_at(call, address), UINT_MAX);
    return 0;
}

i64 sys_futex(Call& call, VirtAddr address, int operation, int value, VirtAddr time, VirtAddr other, u32 extra) {
    const bool is_date = has(operation, FUTEX_CLOCK_REALTIME);
    const Channel channel = channel_at(call, address);
    switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAIT: return wait(call, address, value, call.deadline(call.read_timeout(time)), FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAIT_BITSET: return wait(call, address, value, absolute_deadline(call, time, is_date), extra);
    case FUTEX_WAKE: return wake_futex(call.kernel, channel, std::max(value, 1));
    case FUTEX_WAKE_BITSET: return wake_futex(call.kernel, channel, std::max(value, 1), extra);
    case FUTEX_CMP_REQUEUE: require(call.memory.get<u32>(address) == extra, EAGAIN); [[fallthrough]];
    case FUTEX_REQUEUE: return requeue(call, address, other, value, static_cast<u32>(time.value));
    case FUTEX_LOCK_PI: return lock_owned(call, address, absolute_deadline(call, time, true));
    case FUTEX_LOCK_PI2: return lock_owned(call, address, absolute_deadline(call, time, is_date));
    case FUTEX_TRYLOCK_PI: return lock_owned(call, address, std::nullopt);
    case FUTEX_UNLOCK_PI: return unlock_owned(call, address);
    default: return -ENOSYS;
    }
}

i64 sys_set_robust_list(Call& call, VirtAddr head, u64 /*size*/) {
    call.thread.robust_futexes = head;
    return 0;
}

// The sleepers on a plain lock can be overtaken anyway, so their order does not matter. That of other sleepers decides
// whom a condition variable wakes.
bool on_wake_or_plain_lock(const Caller& caller) {
    const int operation = static_cast<int>(caller.arguments[1]) & FUTEX_CMD_MASK;
    return operation == FUTEX_WAKE || (operation == FUTEX_WAIT && caller.arguments[3] == 0);
}

}  // namespace

SystemCalls futex_calls() {
    return {row<sys_futex>("futex").with(&CallRules::part_of_library_call, on_wake_or_plain_lock),
            row<sys_set_robust_list>("set_robust_list").local()};
}

}  // namespace cutaway::os
