#include "kernel/ipc/ipc.h"

#include "kernel/kernel.h"

namespace cutaway::os {

void wake_ipc_waiters(Kernel& kernel, i32 id) {
    wake_all(kernel, Channel::of(Channel::Kind::Ipc, id));
}

void undo_semaphores(Kernel& kernel, Pid process) {
    if (kernel.ipc->semaphore_sets.empty()) return;
    for (auto& [id, set] : kernel.ipc.edit().semaphore_sets) {
        for (Semaphore& semaphore : set.semaphores) {
            const auto owed = semaphore.to_undo.extract(process);
            if (!owed) continue;
            semaphore.value = std::clamp(semaphore.value + owed.mapped(), 0, largest_semaphore_value);
            wake_ipc_waiters(kernel, id);
        }
    }
}

}  // namespace cutaway::os
