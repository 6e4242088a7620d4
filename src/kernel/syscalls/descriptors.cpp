// Making, copying and closing descriptors, and locking files.
#include <sys/eventfd.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "kernel/file/contents.h"
#include "kernel/file/file_system.h"
#include "kernel/file/paths.h"
#include "kernel/file/pipe.h"
#include "kernel/file/proc.h"
#include "kernel/file/pseudo_terminal.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

// Opening one end of a FIFO waits for the other. Meanwhile the call holds the file, so that the other end sees it.
i64 finish_opening_fifo(Call& call, u32 flags) {
    const OpenFile& end = call.kernel.files.open_files[call.pending.held_file];
    const auto& pipe = call.vnode(end.vnode).as<Pipe>();
    const u64 arrivals = end.is_readable() ? pipe.writer_arrivals : pipe.reader_arrivals;
    if (!call.pending.has_blocked) call.pending.progress = arrivals;
    const bool has_partner = (end.is_readable() ? pipe.writers : pipe.readers) > 0 || arrivals != call.pending.progress;
    if (!has_partner && !has(flags, O_NONBLOCK)) {
        return call.block({WaitReason::OpenFifo, 0, Channel::of(Channel::Kind::Vnode, end.vnode)},
                          OnHandler::RestartIfAsked);
    }
    require(has_partner || end.is_readable(), ENXIO);
    return number(
        add_descriptor(call.kernel, call.process, {std::exchange(call.pending.held_file, {}), has(flags, O_CLOEXEC)}));
}

// The host's file is opened now, since it may lose its name or its permissions before it is used.
void open_on_host(Kernel& kernel, VnodeId file, bool writes) {
    const Vnode& vnode = kernel.files.vnodes.view(file);
    if (vnode.origin) check(kernel.host->open(*vnode.origin, writes && kernel.files.writes_through(vnode)));
}

bool is_running(const Kernel& kernel, VnodeId file) {
    const bool has_run = kernel.files.vnodes.view(file).as<RegularFile>().code_file != 0;
    return has_run &&
           std::ranges::any_of(kernel.processes, [&](const auto& row) { return row.second.executable == file; });
}

void prepare_to_open(Call& call, VnodeId file, u32 flags) {
    const Vnode& vnode = call.kernel.files.vnodes.view(file);
    const bool writes = (flags & O_ACCMODE) != O_RDONLY || has(flags, O_TRUNC);
    const bool reads = (flags & O_ACCMODE) != O_WRONLY;
    require(!vnode.is<Symlink>(), ELOOP);
    require(!vnode.is<Directory>() || !(writes || has(flags, O_CREAT)), EISDIR);
    require(permits(call.kernel, call.process, file, (reads ? may_read : 0) | (writes ? may_write : 0)), EACCES);
    require(!vnode.is<GeneratedFile>() || !writes, EACCES);
    require(!vnode.is<Socket>() && !(vnode.is<Device>() && vnode.as<Device>().kind == Device::Kind::Absent), ENXIO);
    if (vnode.is<HostStream>())
        require(vnode.as<HostStream>().stream == StandardStream::Input ? !writes : !reads, EACCES);
    if (vnode.is<ProcessFile>()) check_process_file(call.kernel, call.process, vnode.as<ProcessFile>(), writes);
    if (!vnode.is<RegularFile>()) return;
    require(!writes || !is_running(call.kernel, file), ETXTBSY);
    open_on_host(call.kernel, file, writes);
    if (has(flags, O_TRUNC)) resize_contents(call.kernel, file, 0);
}

i64 sys_openat(Call& call, Fd folder, Path path, u32 flags, u32 mode) {
    if (exists(call.pending.held_file)) return finish_opening_fifo(call, flags);
    free_descriptor(call.process);
    if (call.is_wide()) flags |= open_large_file;
    if (has(flags, O_PATH)) flags &= O_PATH | O_CLOEXEC | open_directory | open_no_follow;
    const bool must_be_new = has(flags, O_CREAT) && has(flags, O_EXCL);
    const bool keeps_link = must_be_new || (has(flags, open_no_follow) && !path.ends_with('/'));
    const Place place = locate(call.kernel, call.process, call.start_of(folder, path), path,
                               keeps_link ? LastLink::Keep : LastLink::Follow);
    VnodeId file = place.file;
    if (!exists(file) || must_be_new) {
        require(has(flags, O_CREAT), ENOENT);
        require(!place.ends_in_slash, EISDIR);
        file = create(call.kernel, call.process, place, S_IFREG | (mode & ALLPERMS));
        open_on_host(call.kernel, file, (flags & O_ACCMODE) != O_RDONLY);
        return number(open_vnode(call.kernel, call.process, file, flags));
    }
    require(!has(flags, open_directory) || call.kernel.files.vnodes.view(file).is<Directory>(), ENOTDIR);
    require(!has(flags, open_nameless), EOPNOTSUPP);  // libc then makes a file and removes its name
    if (has(flags, O_PATH)) return number(open_vnode(call.kernel, call.process, file, flags));

    file = terminal_behind(call.kernel, call.process, file);
    prepare_to_open(call, file, flags);
    if (call.vnode(file).is<TerminalDevice>()) return number(open_terminal(call.kernel, call.process, file, flags));
    if (call.vnode(file).is<Pipe>() && call.vnode(file).has_name) {
        call.pending.held_file = make_open_file(call.kernel, call.process.id, file, flags);
        return finish_opening_fifo(call, flags);
    }
    return number(open_vnode(call.kernel, call.process, file, flags));
}

i64 sys_open(Call& call, Path path, u32 flags, u32 mode) {
    return sys_openat(call, current_folder, path, flags, mode);
}

i64 sys_creat(Call& call, Path path, u32 mode) {
    return sys_open(call, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

i64 sys_close(Call& call, Fd fd) {
    close_descriptor(call.kernel, call.process, fd);
    return 0;
}

i64 sys_close_range(Call& call, u32 first, u32 last, u32 flags) {
    require(first <= last && !has(flags, ~(CLOSE_RANGE_CLOEXEC | CLOSE_RANGE_UNSHARE)), EINVAL);
    std::vector<Descriptor>& descriptors = call.process.descriptors;
    for (size_t index = first; index <= last && index < descriptors.size(); index++) {
        if (!exists(descriptors[index].file)) continue;
        descriptors[index].closes_on_exec = true;
        if (!has(flags, CLOSE_RANGE_CLOEXEC)) close_descriptor(call.kernel, call.process, static_cast<Fd>(index));
    }
    return 0;
}

Descriptor copy_of(Call& call, Fd fd, bool closes_on_exec) {
    call.any_file(fd).references++;
    return {descriptor_of(call.process, fd).file, closes_on_exec};
}

i64 sys_dup(Call& call, Fd fd) {
    return number(add_descriptor(call.kernel, call.process, copy_of(call, fd, false)));
}

i64 sys_dup3(Call& call, Fd fd, Fd copy, u32 flags) {
    require(fd != copy && !has(flags, ~O_CLOEXEC), EINVAL);
    require(static_cast<u32>(copy) < call.process.limits[RLIMIT_NOFILE].soft, EBADF);
    set_descriptor(call.kernel, call.process, copy, copy_of(call, fd, flags != 0));
    return number(copy);
}

i64 sys_dup2(Call& call, Fd fd, Fd copy) {
    call.any_file(fd);
    return fd == copy ? number(fd) : sys_dup3(call, fd, copy, 0);
}

i64 sys_pipe2(Call& call, VirtAddr ends, u32 flags) {
    require(!has(flags, ~(O_CLOEXEC | O_NONBLOCK)), EINVAL);
    const VnodeId pipe = make_vnode(call.kernel, call.process, Pipe{}, S_IFIFO | 0600, "pipe:");
    return call.open_pair(ends, {pipe, flags | O_RDONLY}, {pipe, flags | O_WRONLY});
}

i64 sys_pipe(Call& call, VirtAddr ends) {
    return sys_pipe2(call, ends, 0);
}

i64 sys_eventfd2(Call& call, u32 count, u32 flags) {
    return call.open_event_file(EventCounter{count, has(flags, EFD_SEMAPHORE)}, "eventfd", flags & ~EFD_SEMAPHORE);
}

i64 sys_eventfd(Call& call, u32 count) {
    return sys_eventfd2(call, count, 0);
}

i64 sys_memfd_create(Call& call, Path name, u32 flags) {
    const VnodeId file =
        make_vnode(call.kernel, call.process, RegularFile{}, S_IFREG | ACCESSPERMS, "/memfd:" + name + " (deleted)");
    call.vnode(file).status.links = 0;
    return number(open_vnode(call.kernel, call.process, file,
                             O_RDWR | open_large_file | (has(flags, MFD_CLOEXEC) ? O_CLOEXEC : 0)));
}

// A program that is denied a lock often sleeps and tries again, as SQLite does. The machine skips such sleeps, so it
// makes up for them in real time at the next try. Otherwise the host's program would have no time to finish.
Nanoseconds sleep_owed_to_host(const Kernel& kernel) {
    const auto idle = static_cast<Nanoseconds>(kernel.hardware.idle_time);
    return std::min(idle - kernel.files.idle_at_refusal.value_or(idle), one_second);
}

// Nothing tells the kernel when a host program lets go of a lock, so a call that waits for one sleeps and tries again.
i64 take_lock(Call& call, Fd fd, const FileLock& wanted, bool waits) {
    constexpr Nanoseconds retry_interval = one_second / 100;
    Kernel& kernel = call.kernel;
    const VnodeId file = call.file(fd).vnode;
    Wait wait = {WaitReason::Lock, number(fd), Channel::of(Channel::Kind::Vnode, file)};
    if (!find_conflict(call.vnode(file), wanted)) {
        if (lock(kernel, file, wanted, sleep_owed_to_host(kernel))) return 0;
        kernel.files.idle_at_refusal = kernel.hardware.idle_time;
        wait.until = kernel.after(retry_interval);
    }
    require(waits, EAGAIN);
    return call.block(wait, OnHandler::RestartIfAsked);
}

i64 sys_flock(Call& call, Fd fd, int operation) {
    const int kind = operation & ~LOCK_NB;
    require(kind == LOCK_SH || kind == LOCK_EX || kind == LOCK_UN, EINVAL);
    const FileLock wanted{FileLock::Owner::Flock, number(descriptor_of(call.process, fd).file), kind == LOCK_EX};
    const VnodeId file = call.file(fd).vnode;
    const bool has_it = std::ranges::count(call.vnode(file).locks, wanted) > 0;
    if (has_it && kind != LOCK_UN) return 0;
    if (!call.pending.has_blocked) unlock(call.kernel, file, wanted);
    return kind == LOCK_UN ? 0 : take_lock(call, fd, wanted, !has(operation, LOCK_NB));
}

// Reads a struct flock into `range`, and returns its type.
int read_lock_request(Call& call, const OpenFile& file, VirtAddr address, FileLock& range) {
    Decoder fields = call.quantity_decoder(address);
    const int type = fields.int16();
    const int whence = fields.int16();
    require(type <= F_UNLCK && whence <= SEEK_END, EINVAL);
    const u64 base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file.offset : call.vnode(file.vnode).status.size;
    const u64 start = base + fields.signed_word();
    const i64 length = fields.signed_word();
    range.is_exclusive = type == F_WRLCK;
    range.start = length < 0 ? start + length : start;
    if (length != 0) range.end = length < 0 ? start : start + length;
    require(static_cast<i64>(range.start) >= 0, EINVAL);
    return type;
}

i64 lock_range(Call& call, Fd fd, int command, VirtAddr address) {
    const OpenFile& file = call.file(fd);
    FileLock wanted{FileLock::Owner::Process, static_cast<u32>(call.process.id)};
    if (command >= F_OFD_GETLK) wanted = {FileLock::Owner::OpenFile, number(descriptor_of(call.process, fd).file)};
    const int type = read_lock_request(call, file, address, wanted);

    if (command == F_GETLK || command == F_OFD_GETLK) {
        Encoder answer = call.quantity_encoder();
        std::optional<FileLock> held = find_conflict(call.vnode(file.vnode), wanted);
        if (!held) held = find_conflict_on_host(call.kernel, file.vnode, wanted);
        if (held) {
            answer.int16(held->is_exclusive ? F_WRLCK : F_RDLCK).int16(SEEK_SET).word(held->start);
            answer.word(held->end == unlimited ? 0 : held->end - held->start);
            answer.int32(held->kind == FileLock::Owner::Process ? held->owner : -1);
        } else {
            answer.int16(F_UNLCK);
        }
        call.write(address, answer);
    } else if (type == F_UNLCK) {
        unlock(call.kernel, file.vnode, wanted);
    } else {
        require(wanted.is_exclusive ? file.is_writable() : file.is_readable(), EBADF);
        return take_lock(call, fd, wanted, command == F_SETLKW || command == F_OFD_SETLKW);
    }
    return 0;
}

i64 pipe_capacity(Call& call, VnodeId file, std::optional<u64> wanted) {
    constexpr u64 largest_pipe = 1 << 20;
    Vnode& vnode = call.vnode(file);
    require(S_ISFIFO(vnode.status.mode), EBADF);
    if (!vnode.is<Pipe>()) return usual_pipe_capacity;
    auto& pipe = vnode.as<Pipe>();
    if (wanted) {
        require(*wanted <= buffer_allowance(call.kernel, largest_pipe), EPERM);
        const u64 capacity = std::bit_ceil(std::max(*wanted, page_size));
        require(capacity >= pipe.pages.size() * page_size, EBUSY);
        pipe.capacity = capacity;
        announce(call.kernel, file);
    }
    return static_cast<i64>(pipe.capacity);
}

i64 sys_fcntl(Call& call, Fd fd, int command, u64 argument) {
    constexpr u32 changeable_flags = O_APPEND | O_NONBLOCK;
    Descriptor& descriptor = descriptor_of(call.process, fd);
    OpenFile& file = call.any_file(fd);
    const auto value = static_cast<u32>(argument);
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        require(value < call.process.limits[RLIMIT_NOFILE].soft, EINVAL);
        return number(
            add_descriptor(call.kernel, call.process, copy_of(call, fd, command != F_DUPFD), static_cast<i32>(value)));
    case F_GETFD: return descriptor.closes_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD: descriptor.closes_on_exec = has(value, FD_CLOEXEC); return 0;
    case F_GETFL: return file.flags;
    case F_SETFL: file.flags = (file.flags & ~changeable_flags) | (value & changeable_flags); return 0;
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW: return lock_range(call, fd, command, VirtAddr(argument));
    case F_GETPIPE_SZ: return pipe_capacity(call, file.vnode, std::nullopt);
    case F_SETPIPE_SZ: return pipe_capacity(call, file.vnode, value);
    default: return -EINVAL;
    }
}

}  // namespace

SystemCalls descriptor_calls() {
    using enum ArgumentKind;
    return {
        row<sys_open>("open", {String, OpenFlags, Mode}).watches_threads(on_process_path),
        row<sys_openat>("openat", {Directory, String, OpenFlags, Mode})
            .local(when_reading_system_path)
            .watches_threads(on_process_path_at),
        row<sys_creat>("creat", {String, Mode}),
        row<sys_close>("close")
            .local(on_system_file)
            .with(&CallRules::part_of_library_call, on_librarys_socket)
            .on_streams(StreamRole::Closes),
        row<sys_close_range>("close_range", {Int, Int, Hex}).on_streams(StreamRole::ReachesAny),
        row<sys_dup>("dup").local(when_alone).on_streams(StreamRole::Names),
        row<sys_dup2>("dup2").on_streams(StreamRole::Duplicates),
        row<sys_dup3>("dup3").on_streams(StreamRole::Duplicates),
        row<sys_pipe>("pipe", {DescriptorPair}).local(when_alone),
        row<sys_pipe2>("pipe2", {DescriptorPair, Hex}).local(when_alone),
        row<sys_eventfd>("eventfd"),
        row<sys_eventfd2>("eventfd2"),
        row<sys_memfd_create>("memfd_create"),
        row<sys_flock>("flock").watches_processes(),
        row<sys_fcntl>("fcntl", {Descriptor, Int, Hex}).watches_processes().on_streams(StreamRole::Names),
    };
}

}  // namespace cutaway::os
