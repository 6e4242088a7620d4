// What is known about a file, apart from its bytes: its type, size, owner, permissions and times.
#include <linux/magic.h>
#include <sys/sysmacros.h>

#include "kernel/file/host_changes.h"
#include "kernel/file/paths.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

constexpr u32 unchanged_id = ~u32{0};

const FileStatus& status_of(const Call& call, VnodeId file) {
    return call.kernel.files.vnodes.view(file).status;
}

// The times of a file that was made or changed in this run tell the date. stdio asks about its streams too, but only
// for their type.
const FileStatus& status_for_guest(Call& call, VnodeId file) {
    if (call.kernel.files.vnodes.view(file).references > 0) notice_host_changes(call.kernel, file);
    const Vnode& vnode = call.kernel.files.vnodes.view(file);
    const bool is_stream = !vnode.is<RegularFile>() && !vnode.is<Directory>();
    if (!is_stream && vnode.status.changed >= call.kernel.boot_date) call.kernel.has_shown_date = true;
    return vnode.status;
}

i64 write_status(Call& call, VnodeId file, VirtAddr buffer) {
    call.memory.write(buffer, call.abi.encode_status(status_for_guest(call, file), call.is_wide()));
    return 0;
}

i64 sys_newfstatat(Call& call, Fd folder, Path path, VirtAddr buffer, u32 flags) {
    return write_status(call, call.find(folder, path, flags), buffer);
}

i64 sys_stat(Call& call, Path path, VirtAddr buffer) {
    return sys_newfstatat(call, current_folder, path, buffer, 0);
}

i64 sys_lstat(Call& call, Path path, VirtAddr buffer) {
    return sys_newfstatat(call, current_folder, path, buffer, AT_SYMLINK_NOFOLLOW);
}

i64 sys_fstat(Call& call, Fd fd, VirtAddr buffer) {
    return write_status(call, call.any_file(fd).vnode, buffer);
}

i64 sys_statx(Call& call, Fd folder, Path path, u32 flags, u32 /*wanted*/, VirtAddr buffer) {
    constexpr u64 size = 256;
    const FileStatus status = status_for_guest(call, call.find(folder, path, flags));
    Encoder fields(sizeof(u64));  // the same for every ABI
    fields.int32(STATX_BASIC_STATS).int32(preferred_block_size(status)).int64(0);
    fields.int32(status.links).int32(status.uid).int32(status.gid).int16(status.mode);
    fields.word(status.inode).word(status.size).word(status.blocks).word(0);
    for (const Nanoseconds time : {status.accessed, Nanoseconds{0}, status.changed, status.modified}) {
        encode_time(fields, time);
    }
    for (const u64 device : {status.special_device, status.device}) {
        fields.int32(major(device)).int32(minor(device));
    }
    call.write(buffer, fields.pad_to(size));
    return 0;
}

// Every file lies on one made-up disk, since the host's free space would make runs differ.
i64 write_disk_status(Call& call, VnodeId file, VirtAddr buffer) {
    constexpr u64 blocks = (u64{64} << 30) / page_size;
    constexpr u64 inodes = 1 << 22;
    const bool is_proc = is_within(call.vnode(file).path, "/proc");
    Encoder fields = call.encoder();
    fields.word(is_proc ? PROC_SUPER_MAGIC : EXT4_SUPER_MAGIC).word(page_size);
    Encoder counts = call.quantity_encoder();
    fields.append(counts.word(blocks).word(blocks / 2).word(blocks / 2).word(inodes).word(inodes / 2).bytes());
    fields.int64(0).word(NAME_MAX).word(page_size).word(0).word(0).word(0).word(0).word(0);
    call.write(buffer, fields);
    return 0;
}

i64 sys_statfs(Call& call, Path path, VirtAddr buffer) {
    return write_disk_status(call, call.find(current_folder, path), buffer);
}

i64 sys_fstatfs(Call& call, Fd fd, VirtAddr buffer) {
    return write_disk_status(call, call.any_file(fd).vnode, buffer);
}

i64 sys_faccessat2(Call& call, Fd folder, Path path, int permissions, u32 flags) {
    require(!has(permissions, ~(may_read | may_write | may_execute)), EINVAL);
    return permits(call.kernel, call.process, call.find(folder, path, flags), permissions) ? 0 : -EACCES;
}

i64 sys_faccessat(Call& call, Fd folder, Path path, int permissions) {
    return sys_faccessat2(call, folder, path, permissions, 0);
}

i64 sys_access(Call& call, Path path, int permissions) {
    return sys_faccessat(call, current_folder, path, permissions);
}

bool owns(const Call& call, VnodeId file) {
    return call.process.uid.effective == 0 || call.process.uid.effective == status_of(call, file).uid;
}

i64 change_mode(Call& call, VnodeId file, u32 mode) {
    require(!call.vnode(file).is<Symlink>(), EOPNOTSUPP);
    require(owns(call, file), EPERM);
    FileStatus status = status_of(call, file);
    status.mode = (status.mode & S_IFMT) | (mode & ALLPERMS);
    change_status(call.kernel, file, FileChange::Kind::SetMode, status);
    return 0;
}

i64 sys_fchmodat2(Call& call, Fd folder, Path path, u32 mode, u32 flags) {
    return change_mode(call, call.find(folder, path, flags), mode);
}

i64 sys_fchmodat(Call& call, Fd folder, Path path, u32 mode) {
    return sys_fchmodat2(call, folder, path, mode, 0);
}

i64 sys_chmod(Call& call, Path path, u32 mode) {
    return sys_fchmodat(call, current_folder, path, mode);
}

i64 sys_fchmod(Call& call, Fd fd, u32 mode) {
    return change_mode(call, call.file(fd).vnode, mode);
}

i64 sys_fchownat(Call& call, Fd folder, Path path, u32 uid, u32 gid, u32 flags) {
    const VnodeId file = call.find(folder, path, flags);
    FileStatus status = status_of(call, file);
    require(owns(call, file) && (call.process.uid.effective == 0 || uid == unchanged_id || uid == status.uid), EPERM);
    if (uid != unchanged_id) status.uid = uid;
    if (gid != unchanged_id) status.gid = gid;
    change_status(call.kernel, file, FileChange::Kind::SetOwner, status);
    return 0;
}

i64 sys_chown(Call& call, Path path, u32 uid, u32 gid) {
    return sys_fchownat(call, current_folder, path, uid, gid, 0);
}

i64 sys_lchown(Call& call, Path path, u32 uid, u32 gid) {
    return sys_fchownat(call, current_folder, path, uid, gid, AT_SYMLINK_NOFOLLOW);
}

i64 sys_fchown(Call& call, Fd fd, u32 uid, u32 gid) {
    call.file(fd);
    return sys_fchownat(call, fd, "", uid, gid, AT_EMPTY_PATH);
}

// The three forms of the call give times in whole seconds (a unit of 0 here), microseconds or nanoseconds.
i64 change_times(Call& call, VnodeId file, VirtAddr times, Nanoseconds unit) {
    constexpr Nanoseconds present = -1;
    constexpr i64 furthest_seconds = never / one_second;
    require(owns(call, file) || permits(call.kernel, call.process, file, may_write), EPERM);
    FileStatus status = status_of(call, file);
    Decoder fields = call.quantity_decoder(times);
    for (Nanoseconds* time : {&status.accessed, &status.modified}) {
        const i64 seconds = times ? fields.signed_word() : 0;
        const i64 fraction = !times ? UTIME_NOW : unit != 0 ? fields.padded_long() : 0;
        if (fraction == UTIME_NOW) {
            *time = present;
        } else if (fraction != UTIME_OMIT) {
            require(fraction >= 0 && fraction < one_second && fraction * unit < one_second, EINVAL);
            *time = std::clamp<i64>(seconds, 0, furthest_seconds) * one_second + fraction * unit;
        }
    }
    change_status(call.kernel, file, FileChange::Kind::SetTimes, status);
    return 0;
}

VnodeId file_or_path(Call& call, Fd folder, VirtAddr path, u32 flags) {
    return path ? call.find(folder, call.read_path(path), flags) : call.file(folder).vnode;
}

i64 sys_utimensat(Call& call, Fd folder, VirtAddr path, VirtAddr times, u32 flags) {
    return change_times(call, file_or_path(call, folder, path, flags), times, number(TimeUnit::Nanosecond));
}

i64 sys_futimesat(Call& call, Fd folder, VirtAddr path, VirtAddr times) {
    return change_times(call, file_or_path(call, folder, path, 0), times, number(TimeUnit::Microsecond));
}

i64 sys_utimes(Call& call, Path path, VirtAddr times) {
    return change_times(call, call.find(current_folder, path), times, number(TimeUnit::Microsecond));
}

i64 sys_utime(Call& call, Path path, VirtAddr times) {
    return change_times(call, call.find(current_folder, path), times, 0);
}

// No file has extended attributes, and none can be given any.
template <i64 Result, u32 Flags = 0>
i64 attributes_of_path(Call& call, Path path) {
    call.find(current_folder, path, Flags);
    return Result;
}

template <i64 Result>
i64 attributes_of_file(Call& call, Fd fd) {
    call.file(fd);
    return Result;
}

}  // namespace

SystemCalls status_calls() {
    using enum ArgumentKind;
    return {
        row<sys_stat>("stat").local(on_system_path).watches_threads(on_process_path),
        row<sys_lstat>("lstat"),
        row<sys_fstat>("fstat").local(on_fixed_status),
        row<sys_newfstatat>("newfstatat", {Directory, String, Pointer, Hex})
            .local(on_fixed_status_at)
            .watches_threads(on_process_path_at),
        row<sys_statx>("statx", {Directory, String, Hex, Hex, Pointer})
            .local(on_fixed_status_at)
            .watches_threads(on_process_path_at),
        row<sys_statfs>("statfs"),
        row<sys_fstatfs>("fstatfs"),
        row<sys_access>("access").local(on_system_path).watches_threads(on_process_path),
        row<sys_faccessat>("faccessat", {Directory, String, Int}),
        row<sys_faccessat2>("faccessat2", {Directory, String, Int, Hex}),
        row<sys_chmod>("chmod", {String, Mode}),
        row<sys_fchmod>("fchmod", {Descriptor, Mode}),
        row<sys_fchmodat>("fchmodat", {Directory, String, Mode}),
        row<sys_fchmodat2>("fchmodat2", {Directory, String, Mode, Hex}),
        row<sys_chown>("chown", {String, Int, Int}),
        row<sys_lchown>("lchown", {String, Int, Int}),
        row<sys_fchown>("fchown", {Descriptor, Int, Int}),
        row<sys_fchownat>("fchownat", {Directory, String, Int, Int, Hex}),
        row<sys_utime>("utime"),
        row<sys_utimes>("utimes"),
        row<sys_futimesat>("futimesat", {Directory, String, Pointer}),
        row<sys_utimensat>("utimensat", {Directory, String, Pointer, Hex}),
        row<attributes_of_path<-ENODATA>>("getxattr", {String, String, Pointer, Size}),
        row<attributes_of_path<-ENODATA, AT_SYMLINK_NOFOLLOW>>("lgetxattr", {String, String, Pointer, Size}),
        row<attributes_of_file<-ENODATA>>("fgetxattr", {Descriptor, String, Pointer, Size}),
        row<attributes_of_path<0>>("listxattr"),
        row<attributes_of_path<0, AT_SYMLINK_NOFOLLOW>>("llistxattr"),
        row<attributes_of_file<0>>("flistxattr"),
        row<attributes_of_path<-EOPNOTSUPP>>("setxattr"),
        row<attributes_of_path<-EOPNOTSUPP, AT_SYMLINK_NOFOLLOW>>("lsetxattr"),
        row<attributes_of_file<-EOPNOTSUPP>>("fsetxattr"),
        row<attributes_of_path<-ENODATA>>("removexattr"),
        row<attributes_of_path<-ENODATA, AT_SYMLINK_NOFOLLOW>>("lremovexattr"),
        row<attributes_of_file<-ENODATA>>("fremovexattr"),
    };
}

}  // namespace cutaway::os
