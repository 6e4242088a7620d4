// Waiting for any of several files: poll, select and epoll. A waiter wakes for any file's news, and looks again.
#include <sys/epoll.h>

#include <algorithm>

#include "kernel/file/io.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

Nanoseconds from_milliseconds(int timeout) {
    return timeout < 0 ? never : timeout * (one_second / 1000);
}

// `count` is how many files are ready. Only 0 with time left makes the call wait.
i64 finish_or_wait(Call& call, i64 count, Nanoseconds timeout, const Readiness& all) {
    const Nanoseconds deadline = call.deadline(timeout);
    if (count > 0 || call.kernel.now() >= deadline) return count;
    return call.block(
        {WaitReason::Poll, 0, {Channel::Kind::AnyFile}, std::min(deadline, all.changes_at), all.needs_input},
        OnHandler::Fail);
}

// Linux tells select and its kin how much of their timeout is left.
i64 report_time_left(Call& call, i64 result, VirtAddr timeout, TimeUnit unit) {
    if (result != blocked && timeout && call.memory.accessible(timeout, 1, Access::Write) > 0) {
        call.write_time(timeout, std::max<Nanoseconds>(*call.pending.deadline - call.kernel.now(), 0), unit);
    }
    return result;
}

u32 events_of(Call& call, Fd fd, Readiness& all) {
    if (!call.process.has_descriptor(static_cast<size_t>(fd))) return POLLNVAL;
    if (has(call.any_file(fd).flags, O_PATH) && !call.kernel.is_first_edition()) return POLLNVAL;
    const Readiness state = readiness(call.kernel, call.thread, call.any_file(fd));
    all.also_wait_for(state);
    return state.events;
}

i64 poll_files(Call& call, VirtAddr list, u32 count, Nanoseconds timeout) {
    require(count <= call.process.limits[RLIMIT_NOFILE].soft, EINVAL);
    Decoder fields(call.memory, list);
    Readiness all;
    i64 ready = 0;
    for (u32 index = 0; index < count; index++) {
        const auto fd = static_cast<Fd>(fields.int32());
        u16 events = 0;
        if (number(fd) < 0) {
            fields.skip(sizeof events);  // the entry is not in use
        } else {
            events = events_of(call, fd, all) & (fields.int16() | POLLERR | POLLHUP | POLLNVAL);
        }
        call.memory.put(fields.position(), events);
        fields.skip(sizeof events);
        if (events != 0) ready++;
    }
    return finish_or_wait(call, ready, timeout, all);
}

i64 sys_poll(Call& call, VirtAddr list, u32 count, int timeout) {
    return poll_files(call, list, count, from_milliseconds(timeout));
}

i64 sys_ppoll(Call& call, VirtAddr list, u32 count, VirtAddr timeout, VirtAddr mask, u64 mask_size) {
    call.block_signals_meanwhile(mask, mask_size);
    return report_time_left(call, poll_files(call, list, count, call.read_timeout(timeout)), timeout,
                            TimeUnit::Nanosecond);
}

i64 select_files(Call& call, int limit, const std::array<VirtAddr, 3>& sets, VirtAddr timeout, TimeUnit unit) {
    constexpr std::array<u32, 3> meanings = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    require(limit >= 0, EINVAL);
    const u64 count = std::min<u64>(limit, std::max<u64>(call.process.descriptors.size(), FD_SETSIZE));
    std::array<std::string, 3> bits;
    Readiness all;
    i64 ready = 0;
    for (size_t set = 0; set < sets.size(); set++) {
        if (!sets[set]) continue;
        const std::string asked = call.memory.read(sets[set], align_up(count, 8 * call.memory.word_size()) / 8);
        bits[set].resize(asked.size());
        for (u64 fd = 0; fd < count; fd++) {
            if (!bit(asked[fd / 8], fd % 8)) continue;
            const u32 events = events_of(call, static_cast<Fd>(fd), all);
            require(events != POLLNVAL, EBADF);
            if (!has(events, meanings[set])) continue;
            bits[set][fd / 8] |= 1 << (fd % 8);
            ready++;
        }
    }
    const i64 result = finish_or_wait(call, ready, timeout ? call.read_time(timeout, unit) : never, all);
    for (size_t set = 0; set < sets.size() && result >= 0; set++) {
        call.memory.write(sets[set], bits[set]);
    }
    return report_time_left(call, result, timeout, unit);
}

i64 sys_select(Call& call, int limit, VirtAddr reads, VirtAddr writes, VirtAddr exceptions, VirtAddr timeout) {
    return select_files(call, limit, {reads, writes, exceptions}, timeout, TimeUnit::Microsecond);
}

i64 sys_pselect6(Call& call, int limit, VirtAddr reads, VirtAddr writes, VirtAddr exceptions, VirtAddr timeout,
                 VirtAddr mask_and_size) {
    if (mask_and_size) {
        Decoder fields(call.memory, mask_and_size);
        const VirtAddr mask = fields.pointer();
        call.block_signals_meanwhile(mask, fields.word());
    }
    return select_files(call, limit, {reads, writes, exceptions}, timeout, TimeUnit::Nanosecond);
}

i64 sys_epoll_create1(Call& call, u32 flags) {
    return call.open_event_file(Epoll{}, "eventpoll", flags);
}

i64 sys_epoll_create(Call& call, int size) {
    return size > 0 ? sys_epoll_create1(call, 0) : -EINVAL;
}

Epoll& epoll_of(Call& call, Fd fd) {
    Vnode& vnode = call.vnode(call.file(fd).vnode);
    require(vnode.is<Epoll>(), EINVAL);
    return vnode.as<Epoll>();
}

i64 sys_epoll_ctl(Call& call, Fd epoll_fd, int operation, Fd fd, VirtAddr event) {
    const OpenFile& file = call.file(fd);
    Epoll& epoll = epoll_of(call, epoll_fd);
    require(!has_positions(call.vnode(file.vnode)), EPERM);
    require(!call.vnode(file.vnode).is<Epoll>(), EINVAL);
    if (epoll.interests.size() >= most_descriptors) scan_epoll(call.kernel, call.thread, call.file(epoll_fd).vnode);
    const std::pair key(fd, file.serial);
    if (operation == EPOLL_CTL_DEL) return epoll.interests.erase(key) > 0 ? 0 : -ENOENT;
    require(operation == EPOLL_CTL_ADD || operation == EPOLL_CTL_MOD, EINVAL);
    const bool adds = operation == EPOLL_CTL_ADD;
    require(epoll.interests.contains(key) != adds, adds ? EEXIST : ENOENT);
    require(!adds || epoll.interests.size() < most_descriptors, ENOSPC);
    Decoder fields(call.memory, event);
    epoll.interests[key] = {descriptor_of(call.process, fd).file, fields.int32(), fields.int64()};
    announce(call.kernel, call.file(epoll_fd).vnode);
    return 0;
}

i64 wait_on_epoll(Call& call, Fd fd, VirtAddr list, int most, Nanoseconds timeout) {
    Epoll& epoll = epoll_of(call, fd);
    require(most > 0, EINVAL);
    EpollScan scan = scan_epoll(call.kernel, call.thread, call.file(fd).vnode);

    // When not all fit, the next call starts where this one stopped, so that no file is starved.
    if (std::ssize(scan.ready) > most) {
        const auto is_new = [&](const auto& ready) { return ready.first > epoll.last_reported; };
        std::ranges::rotate(scan.ready, std::ranges::find_if(scan.ready, is_new));
        scan.ready.resize(most);
    }
    Encoder records = call.encoder();
    for (const auto& [key, events] : scan.ready) {
        Epoll::Interest& interest = epoll.interests.at(key);
        records.int32(events).int64(interest.data);
        interest.is_armed = !has(interest.events, EPOLLONESHOT);
        interest.reported_at = call.vnode(call.kernel.files.open_files.view(interest.file).vnode).changes;
        epoll.last_reported = key;
    }
    call.write(list, records);
    return finish_or_wait(call, std::ssize(scan.ready), timeout, scan.rest);
}

i64 sys_epoll_wait(Call& call, Fd fd, VirtAddr list, int most, int timeout) {
    return wait_on_epoll(call, fd, list, most, from_milliseconds(timeout));
}

i64 sys_epoll_pwait(Call& call, Fd fd, VirtAddr list, int most, int timeout, VirtAddr mask, u64 mask_size) {
    call.block_signals_meanwhile(mask, mask_size);
    return sys_epoll_wait(call, fd, list, most, timeout);
}

i64 sys_epoll_pwait2(Call& call, Fd fd, VirtAddr list, int most, VirtAddr timeout, VirtAddr mask, u64 mask_size) {
    call.block_signals_meanwhile(mask, mask_size);
    return wait_on_epoll(call, fd, list, most, call.read_timeout(timeout));
}

}  // namespace

SystemCalls poll_calls() {
    using enum ArgumentKind;
    return {
        row<sys_poll>("poll", {Pointer, Int, Int}).on_streams(StreamRole::ReachesAny),
        row<sys_ppoll>("ppoll", {Pointer, Int, Pointer, SignalSet, Size}).on_streams(StreamRole::ReachesAny),
        row<sys_select>("select").on_streams(StreamRole::ReachesAny),
        row<sys_pselect6>("pselect6").on_streams(StreamRole::ReachesAny),
        row<sys_epoll_create>("epoll_create"),
        row<sys_epoll_create1>("epoll_create1"),
        row<sys_epoll_ctl>("epoll_ctl"),
        row<sys_epoll_wait>("epoll_wait").on_streams(StreamRole::ReachesAny),
        row<sys_epoll_pwait>("epoll_pwait").on_streams(StreamRole::ReachesAny),
        row<sys_epoll_pwait2>("epoll_pwait2").on_streams(StreamRole::ReachesAny),
    };
}

}  // namespace cutaway::os
