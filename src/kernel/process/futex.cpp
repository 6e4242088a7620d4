#include "kernel/process/futex.h"

#include "kernel/abi/codec.h"
#include "kernel/kernel.h"

namespace cutaway::os {

Channel futex_channel(const Kernel& kernel, const Process& process, VirtAddr address) {
    const VmArea* area = kernel.spaces.view(process.space).find(address);
    if (area != nullptr && area->is_shared) {
        return {Channel::Kind::SharedFutex, number(area->file), area->offset_of(address)};
    }
    return {Channel::Kind::PrivateFutex, number(process.space), address.value};
}

u32 wake_futex(Kernel& kernel, const Channel& channel, u32 most, u32 mask) {
    u32 woken = 0;
    for (const Pid id : sleepers_on(kernel, channel)) {
        if (woken == most) break;
        Thread& sleeper = kernel.threads.at(id);
        if (!has(sleeper.wait->futex_mask, mask)) continue;
        sleeper.call->progress = 1;
        wake(kernel, sleeper);
        woken++;
    }
    return woken;
}

void release_robust_futexes(Kernel& kernel, const Thread& thread) {
    if (!thread.robust_futexes) return;
    Process& process = kernel.process_of(thread);
    UserMemory memory(kernel, process);
    try {
        Decoder head(memory, thread.robust_futexes);
        const auto untagged = [](u64 link) { return VirtAddr(link & ~u64{1}); };
        VirtAddr entry = untagged(head.word());
        const i64 offset = head.signed_word();
        for (int count = 0; entry != thread.robust_futexes && count < ROBUST_LIST_LIMIT; count++) {
            const u32 word = memory.get<u32>(entry + offset);
            if (static_cast<Pid>(word & FUTEX_TID_MASK) == thread.id) {
                memory.put<u32>(entry + offset, (word & FUTEX_WAITERS) | FUTEX_OWNER_DIED);
                wake_futex(kernel, futex_channel(kernel, process, entry + offset), 1);
            }
            entry = untagged(Decoder(memory, entry).word());
        }
    } catch (const Failure&) {
        return;  // the list is the guest's, and a broken one just ends early
    }
}

}  // namespace cutaway::os
