#include "host/real_host.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdio>

#include "base/files.h"

namespace cutaway {
namespace {

int error_of(long result) {
    return result < 0 ? errno : 0;
}

Nanoseconds to_nanoseconds(const timespec& time) {
    return time.tv_sec * one_second + time.tv_nsec;
}

timespec to_timespec(Nanoseconds time) {
    if (time < 0) return {.tv_nsec = UTIME_NOW};
    return {.tv_sec = time / one_second, .tv_nsec = time % one_second};
}

// The guest's umask has been applied already, so ours must not be.
int create(const FileChange& change) {
    const char* path = change.path.c_str();
    const mode_t mode = change.status.mode;
    if (S_ISLNK(mode)) return error_of(symlink(change.other.c_str(), path));
    const mode_t our_mask = umask(0);
    const int error = error_of(S_ISDIR(mode) ? mkdir(path, mode) : mknod(path, mode, 0));
    umask(our_mask);
    return error;
}

struct flock as_range(const HostLock& lock) {
    constexpr std::array<short, 3> types = {F_UNLCK, F_RDLCK, F_WRLCK};
    const u64 length = lock.end == HostLock().end ? 0 : lock.end - lock.start;
    return {.l_type = types[static_cast<size_t>(lock.kind)],
            .l_whence = SEEK_SET,
            .l_start = static_cast<off_t>(lock.start),
            .l_len = static_cast<off_t>(length)};
}

int set_lock(int descriptor, const HostLock& lock) {
    constexpr std::array operations = {LOCK_UN, LOCK_SH, LOCK_EX};
    if (lock.is_flock) return error_of(flock(descriptor, operations[static_cast<size_t>(lock.kind)] | LOCK_NB));
    struct flock range = as_range(lock);
    return error_of(fcntl(descriptor, F_OFD_SETLK, &range));
}

int write_all(Answer<int> descriptor, u64 offset, std::string_view bytes) {
    if (descriptor.error != 0) return descriptor.error;
    while (!bytes.empty()) {
        const ssize_t count = pwrite(descriptor.value, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0) return errno;
        bytes.remove_prefix(count);
        offset += count;
    }
    return 0;
}

}  // namespace

// Whole milliseconds are short enough to write down, for repeating the run.
Nanoseconds RealHost::date() {
    const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
    return std::chrono::nanoseconds(now.time_since_epoch()).count();
}

Answer<FileStatus> RealHost::status(const std::string& path) {
    struct stat found {};
    if (lstat(path.c_str(), &found) != 0) return {.error = errno};
    return {{.device = found.st_dev,
             .inode = found.st_ino,
             .mode = found.st_mode,
             .links = static_cast<u32>(found.st_nlink),
             .uid = found.st_uid,
             .gid = found.st_gid,
             .special_device = found.st_rdev,
             .size = static_cast<u64>(found.st_size),
             .blocks = static_cast<u64>(found.st_blocks),
             .accessed = to_nanoseconds(found.st_atim),
             .modified = to_nanoseconds(found.st_mtim),
             .changed = to_nanoseconds(found.st_ctim)}};
}

Answer<std::string> RealHost::read_link(const std::string& path) {
    std::array<char, PATH_MAX> target{};
    const ssize_t length = readlink(path.c_str(), target.data(), target.size());
    if (length < 0) return {.error = errno};
    return {std::string(target.data(), length)};
}

Answer<std::vector<DirectoryEntry>> RealHost::list(const std::string& path) {
    DIR* directory = opendir(path.c_str());
    if (directory == nullptr) return {.error = errno};
    std::vector<DirectoryEntry> entries;
    while (const dirent* entry = readdir(directory)) {
        entries.push_back({entry->d_name, entry->d_ino, static_cast<u32>(DTTOIF(entry->d_type))});
    }
    closedir(directory);
    return {std::move(entries)};
}

int RealHost::check_access(const std::string& path, u32 permissions) {
    return error_of(access(path.c_str(), static_cast<int>(permissions)));
}

int RealHost::open(const HostFile& file, bool for_writing) {
    return files_.descriptor(file, for_writing ? OpenFiles::Use::Write : OpenFiles::Use::Read).error;
}

Answer<u64> RealHost::read(const HostFile& file, u64 offset, std::span<char> bytes) {
    const auto [descriptor, error] = files_.descriptor(file, OpenFiles::Use::Read);
    if (error != 0) return {.error = error};
    const ssize_t count = pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) return {.error = errno};
    return {static_cast<u64>(count)};
}

Answer<FileVersion> RealHost::version(const HostFile& file) {
    const auto [descriptor, error] = files_.descriptor(file, OpenFiles::Use::Any);
    struct stat found {};
    if (error != 0 || fstat(descriptor, &found) != 0) return {.error = error != 0 ? error : errno};
    return {{static_cast<u64>(found.st_size), to_nanoseconds(found.st_mtim)}};
}

int RealHost::write(const HostFile& file, u64 offset, std::string_view bytes) {
    return write_all(files_.descriptor(file, OpenFiles::Use::Write), offset, bytes);
}

int RealHost::append(const HostFile& file, std::string_view bytes) {
    return write_all(files_.descriptor(file, OpenFiles::Use::Append), 0, bytes);
}

int RealHost::lock(const HostFile& file, const HostLock& lock, Nanoseconds patience) {
    const auto [descriptor, error] =
        lock.is_flock ? files_.descriptor_for_flock(file) : files_.descriptor_for_ranges(file);
    if (error != 0) return error;
    const int refusal = set_lock(descriptor, lock);
    if (refusal == EAGAIN) pause(patience);
    return refusal;
}

HostLock RealHost::find_conflict(const HostFile& file, const HostLock& wanted) {
    const auto [descriptor, error] = files_.descriptor_for_ranges(file);
    struct flock range = as_range(wanted);
    if (error != 0 || fcntl(descriptor, F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK) return {};
    HostLock held = {.kind = range.l_type == F_WRLCK ? HostLock::Kind::Exclusive : HostLock::Kind::Shared,
                     .start = static_cast<u64>(range.l_start)};
    if (range.l_len != 0) held.end = held.start + range.l_len;
    return held;
}

int RealHost::resize(const HostFile& file, u64 size) {
    const auto [descriptor, error] = files_.descriptor(file, OpenFiles::Use::Write);
    return error != 0 ? error : error_of(ftruncate(descriptor, static_cast<off_t>(size)));
}

int RealHost::change(const FileChange& change) {
    const char* path = change.path.c_str();
    const char* other = change.other.c_str();
    const FileStatus& status = change.status;
    switch (change.kind) {
    case FileChange::Kind::Create: return create(change);
    case FileChange::Kind::Remove: return error_of(S_ISDIR(status.mode) ? rmdir(path) : unlink(path));
    case FileChange::Kind::Rename: return error_of(rename(path, other));
    case FileChange::Kind::Link: return error_of(link(path, other));
    case FileChange::Kind::SetMode: return error_of(chmod(path, status.mode & ALLPERMS));
    case FileChange::Kind::SetOwner: return error_of(lchown(path, status.uid, status.gid));
    case FileChange::Kind::SetTimes: {
        const std::array times = {to_timespec(status.accessed), to_timespec(status.modified)};
        return error_of(utimensat(AT_FDCWD, path, times.data(), AT_SYMLINK_NOFOLLOW));
    }
    }
    return EINVAL;
}

bool RealHost::has_opened(const std::string& path) const {
    struct stat found {};
    return stat(path.c_str(), &found) == 0 && files_.has_opened(found.st_dev, found.st_ino);
}

}  // namespace cutaway
