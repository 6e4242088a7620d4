// System V's shared memory, semaphores and message queues.
#include <sys/ipc.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include <algorithm>

#include "kernel/file/paths.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

// What the three kinds have in common.

void check_access(const Call& call, const IpcObject& object, u32 permissions) {
    const Process& process = call.process;
    const unsigned shift = process.uid.effective == object.uid ? 6 : process.gid.effective == object.gid ? 3 : 0;
    require(process.uid.effective == 0 || !has(permissions, ~(object.permissions >> shift)), EACCES);
}

void check_owner(const Call& call, const IpcObject& object) {
    require(call.process.uid.effective == 0 || call.process.uid.effective == object.uid, EPERM);
}

template <typename Object>
Object& find_object(Call& call, std::map<i32, Object>& table, i32 id, u32 permissions = 0) {
    const auto found = table.find(id);
    require(found != table.end(), call.pending.has_blocked ? EIDRM : EINVAL);
    check_access(call, found->second, permissions);
    return found->second;
}

// Returns the id of the object that has this key. If none has, `make` fills in a new one, or fails.
template <typename Object, typename Make>
i32 get_object(Call& call, std::map<i32, Object>& table, i32 key, u32 flags, Make make) {
    constexpr size_t most_of_a_kind = 1024;
    const auto found = std::ranges::find(table, key, [](const auto& row) { return row.second.key; });
    if (key != IPC_PRIVATE && found != table.end()) {
        require(!has(flags, IPC_CREAT) || !has(flags, IPC_EXCL), EEXIST);
        check_access(call, found->second, (flags >> 6 | flags >> 3 | flags) & (may_read | may_write));
        return found->first;
    }
    require(key == IPC_PRIVATE || has(flags, IPC_CREAT), ENOENT);
    require(table.size() < most_of_a_kind, ENOSPC);
    const Process& owner = call.process;
    Object object{{key, owner.uid.effective, owner.gid.effective, flags & ACCESSPERMS, call.kernel.date()}};
    make(object);
    return table.emplace(call.kernel.ipc.edit().next_id++, std::move(object)).first->first;
}

// A struct ipc_perm, which each kind's own status starts with.
Encoder encode_object(const Call& call, const IpcObject& object, u32 more_mode = 0) {
    check_access(call, object, may_read);
    call.kernel.has_shown_date = true;  // each kind of object has times among the fields that follow
    Encoder fields = call.encoder();
    fields.int32(object.key).int32(object.uid).int32(object.gid).int32(object.uid).int32(object.gid);
    return fields.int32(object.permissions | more_mode).int32(0).word(0).word(0);
}

void change_object(Call& call, IpcObject& object, VirtAddr wanted) {
    check_owner(call, object);
    Decoder fields(call.memory, wanted + sizeof object.key);
    const u32 uid = fields.int32();
    const u32 gid = fields.int32();
    fields.skip(2 * sizeof(u32));  // those of its creator
    object = {object.key, uid, gid, fields.int32() & ACCESSPERMS, call.kernel.date()};
}

template <typename Object>
void remove_object(Call& call, std::map<i32, Object>& table, i32 id) {
    check_owner(call, table.at(id));
    table.erase(id);
    wake_ipc_waiters(call.kernel, id);
}

IpcUse use_now(const Call& call) {
    return {call.process.id, call.kernel.date()};
}

i64 wait_for(Call& call, WaitReason reason, i32 id, Nanoseconds until = never) {
    return call.block({reason, id, Channel::of(Channel::Kind::Ipc, id), until}, OnHandler::Fail);
}

// Shared memory. A segment is a nameless file, and attaching it is mapping it.

u64 count_attachments(const Kernel& kernel, const SharedSegment& segment) {
    u64 count = 0;
    for (const SpaceId space : kernel.spaces.ids()) {
        for (const auto& [start, area] : kernel.spaces.view(space).areas) {
            if (area.file == segment.memory && area.offset == 0) count++;
        }
    }
    return count;
}

// A removed segment that was last detached by an exit or an exec is noticed here.
std::map<i32, SharedSegment>& living_segments(Kernel& kernel) {
    auto& segments = kernel.ipc.edit().segments;
    std::erase_if(segments, [&](const auto& row) {
        const SharedSegment& segment = row.second;
        const bool is_gone = segment.is_removed && kernel.files.vnodes.view(segment.memory).references == 1;
        if (is_gone) release(kernel, segment.memory);
        return is_gone;
    });
    return segments;
}

i64 sys_shmget(Call& call, int key, u64 size, u32 flags) {
    Kernel& kernel = call.kernel;
    auto& segments = living_segments(kernel);
    const i32 id = get_object(call, segments, key, flags, [&](SharedSegment& segment) {
        require(size > 0 && size < user_space_end.value, EINVAL);
        require(size / page_size <= kernel.frames.count() + kernel.swap.capacity, ENOMEM);
        segment.memory =
            make_vnode(kernel, call.process, RegularFile{.is_shared_memory = true}, S_IFREG, "/SYSV (deleted)");
        hold(kernel, segment.memory);
        call.vnode(segment.memory).status.size = align_up(size, page_size);
        segment.size = size;
        segment.creator = call.process.id;
    });
    return size <= segments.at(id).size ? id : -EINVAL;
}

i64 sys_shmat(Call& call, int id, VirtAddr address, u32 flags) {
    const bool writes = !has(flags, SHM_RDONLY);
    SharedSegment& segment = find_object(call, living_segments(call.kernel), id, may_read | (writes ? may_write : 0));
    const AddressSpace& space = call.kernel.spaces.view(call.process.space);
    const u64 size = align_up(segment.size, page_size);
    require(address.page_offset() == 0 || has(flags, SHM_RND), EINVAL);
    const VirtAddr start = address ? address.page_start() : space.find_gap(size);
    require(space.is_free(start, start + size), EINVAL);

    const u32 protection = PROT_READ | (writes ? PROT_WRITE : 0) | (has(flags, SHM_EXEC) ? PROT_EXEC : 0);
    map_area(call.kernel, call.process,
             {.start = start,
              .end = start + size,
              .protection = protection,
              .file = segment.memory,
              .is_shared = true,
              .may_become_writable = writes});
    segment.attached = use_now(call);
    return static_cast<i64>(start.value);
}

i64 sys_shmdt(Call& call, VirtAddr start) {
    const AddressSpace& space = call.kernel.spaces[call.process.space];
    const VmArea* first = space.find(start);
    require(first != nullptr && first->start == start && first->offset == 0, EINVAL);
    auto& segments = living_segments(call.kernel);
    const auto found = std::ranges::find(segments, first->file, [](const auto& row) { return row.second.memory; });
    require(found != segments.end(), EINVAL);

    SharedSegment& segment = found->second;
    for (const VmArea& part : space.parts_within(start, (start + segment.size).page_round_up())) {
        if (part.file == segment.memory) unmap_range(call.kernel, call.process, part.start, part.end);
    }
    segment.detached = use_now(call);
    living_segments(call.kernel);
    return 0;
}

void write_segment_status(Call& call, const SharedSegment& segment, VirtAddr buffer) {
    const IpcUse& latest = segment.attached.date > segment.detached.date ? segment.attached : segment.detached;
    Encoder fields = encode_object(call, segment, segment.is_removed ? SHM_DEST : 0);
    fields.word(segment.size);
    for (const Nanoseconds date : {segment.attached.date, segment.detached.date, segment.changed}) {
        fields.int64(date / one_second);
    }
    fields.int32(number(segment.creator)).int32(number(latest.process));
    call.write(buffer, fields.word(count_attachments(call.kernel, segment)).word(0).word(0));
}

i64 sys_shmctl(Call& call, int id, int command, VirtAddr buffer) {
    SharedSegment& segment = find_object(call, living_segments(call.kernel), id);
    switch (command) {
    case IPC_STAT: write_segment_status(call, segment, buffer); return 0;
    case IPC_SET: change_object(call, segment, buffer); return 0;
    case IPC_RMID:
        check_owner(call, segment);
        segment.key = IPC_PRIVATE;
        segment.is_removed = true;
        living_segments(call.kernel);
        return 0;
    case SHM_LOCK:
    case SHM_UNLOCK: return 0;
    default: return -EINVAL;
    }
}

// Semaphores.

i64 sys_semget(Call& call, int key, int count, u32 flags) {
    constexpr int most_in_a_set = 1024;
    require(count >= 0 && count <= most_in_a_set, EINVAL);
    auto& sets = call.kernel.ipc.edit().semaphore_sets;
    const i32 id = get_object(call, sets, key, flags, [&](SemaphoreSet& set) {
        require(count > 0, EINVAL);
        set.semaphores.resize(count);
    });
    return count <= std::ssize(sets.at(id).semaphores) ? id : -EINVAL;
}

struct SemaphoreOperation {
    u16 index = 0;
    i16 change = 0;  // 0 waits for the value to be 0
    u16 flags = 0;
};

std::vector<SemaphoreOperation> read_operations(Call& call, VirtAddr list, u32 count) {
    constexpr u32 most_operations = 500;
    require(count > 0, EINVAL);
    require(count <= most_operations, E2BIG);
    Decoder fields(call.memory, list);
    std::vector<SemaphoreOperation> operations(count);
    for (SemaphoreOperation& operation : operations) {
        operation = {fields.int16(), static_cast<i16>(fields.int16()), fields.int16()};
    }
    return operations;
}

// The first operation that must wait, if those before it were carried out. Null if none must.
const SemaphoreOperation* first_to_wait(const SemaphoreSet& set, const std::vector<SemaphoreOperation>& operations) {
    std::map<u16, i32> values;
    for (const SemaphoreOperation& operation : operations) {
        require(operation.index < set.semaphores.size(), EFBIG);
        values[operation.index] = set.semaphores[operation.index].value;
    }
    for (const SemaphoreOperation& operation : operations) {
        const i32 value = values[operation.index] += operation.change;
        if (value < 0 || (operation.change == 0 && value != 0)) return &operation;
        require(value <= largest_semaphore_value, ERANGE);
    }
    return nullptr;
}

// What a waiting semop() keeps as its progress, so that GETNCNT and GETZCNT can count it.
u64 awaited(u64 index, bool awaits_zero) {
    return 2 * index + (awaits_zero ? 1 : 0);
}

// All of the operations happen at once, or none does.
i64 sys_semtimedop(Call& call, int id, VirtAddr list, u32 count, VirtAddr timeout) {
    const std::vector<SemaphoreOperation> operations = read_operations(call, list, count);
    const Nanoseconds deadline = call.deadline(call.read_timeout(timeout));
    SemaphoreSet& set = find_object(call, call.kernel.ipc.edit().semaphore_sets, id, may_write);
    if (const SemaphoreOperation* waiting = first_to_wait(set, operations)) {
        if (has(waiting->flags, IPC_NOWAIT) || call.kernel.now() >= deadline) return -EAGAIN;
        call.pending.progress = awaited(waiting->index, waiting->change == 0);
        return wait_for(call, WaitReason::Semaphore, id, deadline);
    }
    for (const auto& [index, change, flags] : operations) {
        Semaphore& semaphore = set.semaphores[index];
        semaphore.value += change;
        semaphore.last_user = call.process.id;
        if (!has(flags, SEM_UNDO)) continue;
        i32& owed = semaphore.to_undo[call.process.id];
        owed = std::clamp(owed - change, -largest_semaphore_value, largest_semaphore_value);
    }
    set.used = call.kernel.date();
    wake_ipc_waiters(call.kernel, id);
    return 0;
}

i64 sys_semop(Call& call, int id, VirtAddr list, u32 count) {
    return sys_semtimedop(call, id, list, count, {});
}

void set_semaphore(Call& call, i32 id, Semaphore& semaphore, i32 value) {
    require(value >= 0 && value <= largest_semaphore_value, ERANGE);
    semaphore = {value, call.process.id};
    wake_ipc_waiters(call.kernel, id);
}

i64 ask_semaphore(Call& call, i32 id, const SemaphoreSet& set, u32 index, int question) {
    require(index < set.semaphores.size(), EINVAL);
    if (question == GETVAL) return set.semaphores[index].value;
    if (question == GETPID) return number(set.semaphores[index].last_user);
    return std::ranges::count_if(sleepers_on(call.kernel, Channel::of(Channel::Kind::Ipc, id)), [&](Pid sleeper) {
        return call.kernel.threads.at(sleeper).call->progress == awaited(index, question == GETZCNT);
    });
}

i64 sys_semctl(Call& call, int id, u32 index, int command, VirtAddr argument) {
    auto& sets = call.kernel.ipc.edit().semaphore_sets;
    const u32 permissions = command == SETVAL || command == SETALL ? may_write : may_read;
    SemaphoreSet& set = find_object(call, sets, id, command == IPC_RMID || command == IPC_SET ? 0 : permissions);
    switch (command) {
    case IPC_RMID: remove_object(call, sets, id); return 0;
    case IPC_SET: change_object(call, set, argument); return 0;
    case IPC_STAT: {
        Encoder fields = encode_object(call, set);
        fields.word(set.used / one_second).word(0).word(set.changed / one_second).word(0);
        call.write(argument, fields.word(set.semaphores.size()).word(0).word(0));
        return 0;
    }
    case GETVAL:
    case GETPID:
    case GETNCNT:
    case GETZCNT: return ask_semaphore(call, id, set, index, command);
    case SETVAL:
        require(index < set.semaphores.size(), EINVAL);
        set_semaphore(call, id, set.semaphores[index], static_cast<i32>(argument.value));
        return 0;
    case GETALL:
    case SETALL:
        for (Semaphore& semaphore : set.semaphores) {
            if (command == SETALL) set_semaphore(call, id, semaphore, call.memory.get<u16>(argument));
            if (command == GETALL) call.memory.put(argument, static_cast<u16>(semaphore.value));
            argument += sizeof(u16);
        }
        return 0;
    default: return -EINVAL;
    }
}

// Message queues. In memory, a message is a word for its type and then its text.

constexpr u64 longest_message = 8192;
constexpr u64 queue_capacity = 16384;  // in bytes, and also in messages

i64 sys_msgget(Call& call, int key, u32 flags) {
    return get_object(call, call.kernel.ipc.edit().queues, key, flags, [](MessageQueue& /*queue*/) {});
}

i64 sys_msgsnd(Call& call, int id, VirtAddr message, u64 size, u32 flags) {
    Decoder fields(call.memory, message);
    const i64 type = fields.signed_word();
    require(type > 0 && size <= longest_message, EINVAL);
    MessageQueue& queue = find_object(call, call.kernel.ipc.edit().queues, id, may_write);
    if (queue.size + size > queue_capacity || queue.messages.size() == queue_capacity) {
        return has(flags, IPC_NOWAIT) ? -EAGAIN : wait_for(call, WaitReason::MessageQueue, id);
    }
    queue.messages.push_back({type, call.memory.read(fields.position(), size)});
    queue.size += size;
    queue.sent = use_now(call);
    wake_ipc_waiters(call.kernel, id);
    return 0;
}

// A type of 0 takes the oldest message. A negative one takes the lowest type, up to its own size.
auto choose_message(std::list<QueuedMessage>& messages, i64 type, u32 flags) {
    if (type < 0) {
        const auto lowest = std::ranges::min_element(messages, {}, &QueuedMessage::type);
        return lowest != messages.end() && -lowest->type >= type ? lowest : messages.end();
    }
    return std::ranges::find_if(messages, [&](const QueuedMessage& message) {
        return type == 0 || (message.type == type) != has(flags, MSG_EXCEPT);
    });
}

i64 sys_msgrcv(Call& call, int id, VirtAddr buffer, i64 room, i64 type, u32 flags) {
    require(room >= 0 && !has(flags, MSG_COPY), EINVAL);
    MessageQueue& queue = find_object(call, call.kernel.ipc.edit().queues, id, may_read);
    const auto chosen = choose_message(queue.messages, type, flags);
    if (chosen == queue.messages.end()) {
        return has(flags, IPC_NOWAIT) ? -ENOMSG : wait_for(call, WaitReason::MessageQueue, id);
    }
    require(std::ssize(chosen->text) <= room || has(flags, MSG_NOERROR), E2BIG);
    const std::string text = chosen->text.substr(0, room);
    call.write(buffer, call.encoder().word(chosen->type).append(text));
    queue.size -= chosen->text.size();
    queue.messages.erase(chosen);
    queue.received = use_now(call);
    wake_ipc_waiters(call.kernel, id);
    return std::ssize(text);
}

i64 sys_msgctl(Call& call, int id, int command, VirtAddr buffer) {
    auto& queues = call.kernel.ipc.edit().queues;
    MessageQueue& queue = find_object(call, queues, id);
    switch (command) {
    case IPC_RMID: remove_object(call, queues, id); return 0;
    case IPC_SET: change_object(call, queue, buffer); return 0;
    case IPC_STAT: {
        Encoder fields = encode_object(call, queue);
        for (const Nanoseconds date : {queue.sent.date, queue.received.date, queue.changed}) {
            fields.int64(date / one_second);
        }
        fields.word(queue.size).word(queue.messages.size()).word(queue_capacity);
        fields.int32(number(queue.sent.process)).int32(number(queue.received.process));
        call.write(buffer, fields.word(0).word(0));
        return 0;
    }
    default: return -EINVAL;
    }
}

}  // namespace

SystemCalls ipc_calls() {
    using enum ArgumentKind;
    return {
        row<sys_shmget>("shmget", {Hex, Size, Mode}),
        row<sys_shmat>("shmat", {Int, Pointer, Hex}, Pointer),
        row<sys_shmdt>("shmdt"),
        row<sys_shmctl>("shmctl"),
        row<sys_semget>("semget", {Hex, Int, Mode}),
        row<sys_semop>("semop", {Int, Pointer, Int}).watches_processes(),
        row<sys_semtimedop>("semtimedop", {Int, Pointer, Int, Pointer}).watches_processes(),
        row<sys_semctl>("semctl", {Int, Int, Int, Hex}),
        row<sys_msgget>("msgget", {Hex, Mode}),
        row<sys_msgsnd>("msgsnd"),
        row<sys_msgrcv>("msgrcv"),
        row<sys_msgctl>("msgctl"),
    };
}

}  // namespace cutaway::os
