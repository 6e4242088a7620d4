// System V's three ways for processes to work together: shared memory, semaphores and message queues. They are not
// files. Processes find one by a key that they agree on, and it lasts until it is removed or the run ends.
#pragma once

#include <list>
#include <map>

#include "kernel/types.h"

namespace cutaway::os {

struct IpcObject {
    i32 key = 0;
    u32 uid = 0;
    u32 gid = 0;
    u32 permissions = 0;
    Nanoseconds changed = 0;

    void digest(auto& into) const { into.fields(*this, key, uid, gid, permissions, left_out(changed)); }
};

// Who last did something, and at what date.
struct IpcUse {
    Pid process{};
    Nanoseconds date = 0;
};

struct SharedSegment : IpcObject {
    VnodeId memory{};
    u64 size = 0;
    Pid creator{};
    IpcUse attached;
    IpcUse detached;
    bool is_removed = false;  // it goes once nobody has it attached

    void digest(auto& into) const {
        into.fields(*this, static_cast<const IpcObject&>(*this), memory, size, creator, left_out(attached),
                    left_out(detached), is_removed);
    }
};

struct Semaphore {
    i32 value = 0;
    Pid last_user{};
    std::map<Pid, i32> to_undo;  // added to the value when that process ends

    void digest(auto& into) const { into.fields(*this, value, left_out(last_user), to_undo); }
};

struct SemaphoreSet : IpcObject {
    std::vector<Semaphore> semaphores;
    Nanoseconds used = 0;

    void digest(auto& into) const {
        into.fields(*this, static_cast<const IpcObject&>(*this), semaphores, left_out(used));
    }
};

constexpr i32 largest_semaphore_value = 32767;

struct QueuedMessage {
    i64 type = 0;
    std::string text;

    void digest(auto& into) const { into.fields(*this, type, text); }
};

struct MessageQueue : IpcObject {
    std::list<QueuedMessage> messages;
    u64 size = 0;  // of all their text
    IpcUse sent;
    IpcUse received;

    void digest(auto& into) const {
        into.fields(*this, static_cast<const IpcObject&>(*this), messages, left_out(size), left_out(sent),
                    left_out(received));
    }
};

struct Ipc {
    std::map<i32, SharedSegment> segments;
    std::map<i32, SemaphoreSet> semaphore_sets;
    std::map<i32, MessageQueue> queues;
    i32 next_id = 0;  // one count for all three kinds, so an id is also the channel that waiters sleep on

    void digest(auto& into) const { into.fields(*this, segments, semaphore_sets, queues, next_id); }
};

void wake_ipc_waiters(Kernel& kernel, i32 id);

// Takes back what a process did to semaphores with SEM_UNDO.
void undo_semaphores(Kernel& kernel, Pid process);

}  // namespace cutaway::os
