// Reading and writing through descriptors.
#include <linux/falloc.h>
#include <unistd.h>

#include "kernel/file/contents.h"
#include "kernel/file/host_changes.h"
#include "kernel/file/paths.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

bool is_null_device(const Vnode& vnode) {
    return vnode.is<Device>() && vnode.as<Device>().kind == Device::Kind::Null;
}

// When no byte is to be moved, Linux never looks at the buffer, so a wild one is no error.
bool is_at_end(const Vnode& vnode, u64 offset) {
    return is_null_device(vnode) || (vnode.is<RegularFile>() && offset >= vnode.status.size);
}

i64 discard(const Buffers& buffers) {
    u64 total = 0;
    for (const Buffer& buffer : buffers) {
        require(buffer.size <= user_space_end.value, EFAULT);
        total += buffer.size;
    }
    return static_cast<i64>(std::min(total, largest_transfer));
}

i64 read_into(Call& call, Fd fd, const Buffers& buffers, u64& offset) {
    const OpenFile& file = call.file(fd);
    require(file.is_readable(), EBADF);
    notice_before_read(call.kernel, file.vnode, offset, buffers.size() == 1 ? buffers[0].size : unlimited);
    if (is_at_end(call.kernel.files.vnodes.view(file.vnode), offset)) return 0;
    const u64 size = usable_size(call, buffers, Access::Write);
    if (size == 0) return 0;
    const bool is_positioned = has_positions(call.kernel.files.vnodes.view(file.vnode));
    const Readiness state = readiness(call.kernel, call.thread, file);
    u64 done = 0;
    while (done < size) {
        const u64 piece = std::min(size - done, transfer_chunk);
        const std::optional<std::string> bytes = read_some(call.kernel, call.thread, file, offset, piece);
        if (!bytes) return wait_for_file(call, fd, WaitReason::Read, state);
        scatter(call, buffers, done, *bytes);
        done += bytes->size();
        if (!is_positioned || bytes->size() < piece) break;
    }
    return static_cast<i64>(done);
}

i64 write_from(Call& call, Fd fd, const Buffers& buffers, u64& offset) {
    const OpenFile& file = call.file(fd);
    require(file.is_writable(), EBADF);
    if (is_null_device(call.kernel.files.vnodes.view(file.vnode))) return discard(buffers);
    return write_all(call, fd, buffers,
                     [&](std::string_view bytes) { return write_some(call.kernel, call.thread, file, offset, bytes); });
}

i64 sys_read(Call& call, Fd fd, VirtAddr buffer, u64 size) {
    return read_into(call, fd, {{buffer, size}}, call.file(fd).offset);
}

i64 sys_write(Call& call, Fd fd, VirtAddr buffer, u64 size) {
    return write_from(call, fd, {{buffer, size}}, call.file(fd).offset);
}

i64 sys_pread(Call& call, Fd fd, VirtAddr buffer, u64 size, i64 position) {
    u64 offset = checked_offset(call, fd, position);
    return read_into(call, fd, {{buffer, size}}, offset);
}

i64 sys_pwrite(Call& call, Fd fd, VirtAddr buffer, u64 size, i64 position) {
    u64 offset = checked_offset(call, fd, position);
    return write_from(call, fd, {{buffer, size}}, offset);
}

i64 sys_readv(Call& call, Fd fd, VirtAddr list, u64 count) {
    return read_into(call, fd, decode_buffers(call.memory, list, count), call.file(fd).offset);
}

i64 sys_writev(Call& call, Fd fd, VirtAddr list, u64 count) {
    return write_from(call, fd, decode_buffers(call.memory, list, count), call.file(fd).offset);
}

i64 sys_preadv(Call& call, Fd fd, VirtAddr list, u64 count, i64 position) {
    u64 offset = checked_offset(call, fd, position);
    return read_into(call, fd, decode_buffers(call.memory, list, count), offset);
}

i64 sys_pwritev(Call& call, Fd fd, VirtAddr list, u64 count, i64 position) {
    u64 offset = checked_offset(call, fd, position);
    return write_from(call, fd, decode_buffers(call.memory, list, count), offset);
}

i64 sys_preadv2(Call& call, Fd fd, VirtAddr list, u64 count, i64 position) {
    return position == -1 ? sys_readv(call, fd, list, count) : sys_preadv(call, fd, list, count, position);
}

i64 sys_pwritev2(Call& call, Fd fd, VirtAddr list, u64 count, i64 position) {
    return position == -1 ? sys_writev(call, fd, list, count) : sys_pwritev(call, fd, list, count, position);
}

i64 sys_lseek(Call& call, Fd fd, i64 distance, int whence) {
    OpenFile& file = call.file(fd);
    if (whence != SEEK_SET && whence != SEEK_CUR) notice_host_changes(call.kernel, file.vnode);
    const Vnode& vnode = call.vnode(file.vnode);
    if (vnode.is<Device>() || (vnode.is<HostStream>() && S_ISCHR(vnode.status.mode))) return 0;
    require(has_positions(vnode), ESPIPE);
    u64 target = distance;
    switch (whence) {
    case SEEK_SET: break;
    case SEEK_CUR: target += file.offset; break;
    case SEEK_END: target += vnode.status.size; break;
    case SEEK_DATA:
    case SEEK_HOLE:  // a file is shown as having no holes, as POSIX allows
        require(target < vnode.status.size, ENXIO);
        if (whence == SEEK_HOLE) target = vnode.status.size;
        break;
    default: return -EINVAL;
    }
    require(static_cast<i64>(target) >= 0, EINVAL);
    require(target == file.offset || !is_hosts_output(call, file), ESPIPE);
    file.offset = target;
    require(call.is_wide() || target <= INT_MAX, EOVERFLOW);
    return static_cast<i64>(target);
}

// The source has positions, so what the destination does not take is simply not passed over.
i64 copy_between(Call& call, Fd from, VirtAddr from_offset, Fd to, VirtAddr to_offset, u64 size) {
    OpenFile& source = call.file(from);
    OpenFile& destination = call.file(to);
    require(source.is_readable() && destination.is_writable(), EBADF);
    require(has_positions(call.vnode(source.vnode)), EINVAL);
    const auto offset_at = [&](VirtAddr pointer) { return call.quantity_decoder(pointer).signed_word(); };
    const u64 start = from_offset ? checked_offset(call, from, offset_at(from_offset)) : source.offset;
    u64 written_to = to_offset ? checked_offset(call, to, offset_at(to_offset)) : destination.offset;

    notice_host_changes(call.kernel, source.vnode);
    u64 read_to = start;
    const std::string bytes = *read_some(call.kernel, call.thread, source, read_to, std::min(size, transfer_chunk));
    if (bytes.empty()) return 0;
    const std::optional<u64> written = write_some(call.kernel, call.thread, destination, written_to, bytes);
    if (!written) return wait_for_file(call, to, WaitReason::Write);
    const auto advance = [&](OpenFile& file, VirtAddr pointer, u64 offset) {
        if (pointer) return call.write(pointer, call.quantity_encoder().word(offset));
        file.offset = offset;
    };
    advance(source, from_offset, start + *written);
    advance(destination, to_offset, written_to);
    return static_cast<i64>(*written);
}

i64 sys_sendfile(Call& call, Fd to, Fd from, VirtAddr offset, u64 size) {
    return copy_between(call, from, offset, to, {}, size);
}

i64 sys_copy_file_range(Call& call, Fd from, VirtAddr from_offset, Fd to, VirtAddr to_offset, u64 size, u32 flags) {
    const bool are_regular =
        call.vnode(call.file(from).vnode).is<RegularFile>() && call.vnode(call.file(to).vnode).is<RegularFile>();
    require(are_regular && flags == 0, EINVAL);
    require(!has(call.file(to).flags, O_APPEND), EBADF);
    return copy_between(call, from, from_offset, to, to_offset, size);
}

i64 resize(Call& call, VnodeId file, i64 size) {
    require(size >= 0 && call.vnode(file).is<RegularFile>(), EINVAL);
    notice_host_changes(call.kernel, file);
    if (static_cast<u64>(size) > call.vnode(file).status.size) check_file_size(call.kernel, call.thread, size);
    resize_contents(call.kernel, file, size);
    return 0;
}

i64 sys_ftruncate(Call& call, Fd fd, i64 size) {
    require(call.file(fd).is_writable(), EINVAL);
    return resize(call, call.file(fd).vnode, size);
}

i64 sys_truncate(Call& call, Path path, i64 size) {
    const VnodeId file = call.find(current_folder, path);
    require(!call.vnode(file).is<Directory>(), EISDIR);
    require(permits(call.kernel, call.process, file, may_write), EACCES);
    hold(call.kernel, file);
    call.kernel.files.leftover_vnodes.push_back(file);
    return resize(call, file, size);
}

i64 sys_fallocate(Call& call, Fd fd, u32 mode, i64 offset, i64 size) {
    const OpenFile& file = call.file(fd);
    require(file.is_writable(), EBADF);
    require(offset >= 0 && size > 0, EINVAL);
    require(!has(mode, ~FALLOC_FL_KEEP_SIZE), EOPNOTSUPP);
    notice_host_changes(call.kernel, file.vnode);
    const u64 end = static_cast<u64>(offset) + size;
    const bool grows = mode == 0 && end > call.vnode(file.vnode).status.size;
    return grows ? resize(call, file.vnode, static_cast<i64>(end)) : 0;
}

// Every write has reached the host already, but stores into a mapping have not.
i64 sys_fsync(Call& call, Fd fd) {
    const VnodeId file = call.file(fd).vnode;
    require(has_positions(call.vnode(file)), EINVAL);
    return -save_stores(call.kernel, file);
}

i64 sys_advise(Call& call, Fd fd) {
    return S_ISFIFO(call.vnode(call.file(fd).vnode).status.mode) ? -ESPIPE : 0;
}

}  // namespace

SystemCalls io_calls() {
    using enum ArgumentKind;
    return {
        row<sys_read>("read", {Descriptor, OutBuffer, Size}).local(on_system_file).on_streams(StreamRole::Reads),
        row<sys_write>("write", {Descriptor, InBuffer, Size}).local(on_unseen_output).on_streams(StreamRole::Writes),
        row<sys_pread>("pread64", {Descriptor, OutBuffer, Size, Long}).local(on_system_file),
        row<sys_pwrite>("pwrite64", {Descriptor, InBuffer, Size, Long}),
        row<sys_readv>("readv"),
        row<sys_writev>("writev").local(on_unseen_output),
        row<sys_preadv>("preadv"),
        row<sys_pwritev>("pwritev"),
        row<sys_preadv2>("preadv2"),
        row<sys_pwritev2>("pwritev2"),
        row<sys_lseek>("lseek").local(on_fixed_position).on_streams(StreamRole::Names),
        row<sys_sendfile>("sendfile"),
        row<sys_copy_file_range>("copy_file_range"),
        row<sys_ftruncate>("ftruncate"),
        row<sys_truncate>("truncate"),
        row<sys_fallocate>("fallocate"),
        row<sys_fsync>("fsync"),
        row<sys_fsync>("fdatasync"),
        row<sys_fsync>("sync_file_range"),
        row<sys_fsync>("syncfs"),
        row<always<0>>("sync"),
        row<sys_advise>("fadvise64").local(on_system_file),
        row<sys_advise>("readahead"),
    };
}

}  // namespace cutaway::os
