#include "host/real_files.h"

#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>

namespace cutaway {
namespace {

constexpr int usual_flags = O_CLOEXEC | O_NONBLOCK | O_NOCTTY;

// A file that is open already may have no name left, except under /proc.
int reopen(int descriptor, int access) {
    return ::open(("/proc/self/fd/" + std::to_string(descriptor)).c_str(), usual_flags | access);
}

}  // namespace

// All of the guest's processes draw on our one allowance of descriptors.
OpenFiles::OpenFiles() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

OpenFiles::~OpenFiles() {
    for (const auto& [identity, entry] : entries_) {
        entry.close();
    }
}

void OpenFiles::Entry::close() const {
    for (const int each : {descriptor, for_flock, for_ranges}) {
        if (each >= 0) ::close(each);
    }
}

Answer<OpenFiles::Entry*> OpenFiles::open(const HostFile& file, Use use) {
    const bool writes = use == Use::Write || use == Use::Append;
    if (const auto found = entries_.find({file.device, file.inode}); found != entries_.end()) {
        Entry& entry = found->second;
        if (use == Use::Any || entry.access != (writes ? O_RDONLY : O_WRONLY)) return {&entry};
        const int wider = reopen(entry.descriptor, O_RDWR);
        if (wider < 0) return {.error = errno};
        ::close(entry.descriptor);
        entry = {wider, O_RDWR, false, entry.for_flock, entry.for_ranges};
        return {&entry};
    }
    int access = writes ? O_RDWR : O_RDONLY;
    int opened = ::open(file.path.c_str(), usual_flags | O_NOFOLLOW | access);
    if (opened < 0 && errno == EACCES && writes) {
        access = O_WRONLY;
        opened = ::open(file.path.c_str(), usual_flags | O_NOFOLLOW | access);
    }
    if (opened < 0) return {.error = errno};
    ever_opened_.emplace(file.device, file.inode);
    return {&(entries_[{file.device, file.inode}] = {opened, access})};
}

Answer<int> OpenFiles::descriptor(const HostFile& file, Use use) {
    const auto [entry, error] = open(file, use);
    if (error != 0) return {.error = error};
    // While O_APPEND is set, Linux ignores the offset of pwrite().
    if (use == (entry->appends ? Use::Write : Use::Append)) {
        entry->appends = use == Use::Append;
        fcntl(entry->descriptor, F_SETFL, O_NONBLOCK | (entry->appends ? O_APPEND : 0));
    }
    return {entry->descriptor};
}

Answer<int> OpenFiles::descriptor_for_flock(const HostFile& file) {
    const auto [entry, error] = open(file, Use::Any);
    if (error != 0) return {.error = error};
    if (entry->for_flock < 0) entry->for_flock = fcntl(entry->descriptor, F_DUPFD_CLOEXEC, 0);
    return {entry->for_flock, entry->for_flock < 0 ? errno : 0};
}

// It must serve for reading and writing locks alike, if the file's permissions allow both.
Answer<int> OpenFiles::descriptor_for_ranges(const HostFile& file) {
    const auto [entry, error] = open(file, Use::Any);
    if (error != 0) return {.error = error};
    if (entry->for_ranges < 0) entry->for_ranges = reopen(entry->descriptor, O_RDWR);
    if (entry->for_ranges < 0) entry->for_ranges = reopen(entry->descriptor, entry->access);
    return {entry->for_ranges, entry->for_ranges < 0 ? errno : 0};
}

void OpenFiles::close(const HostFile& file) {
    if (const auto node = entries_.extract({file.device, file.inode})) node.mapped().close();
}

}  // namespace cutaway
