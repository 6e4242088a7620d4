// Advisory locks on ranges of a file. For a file that is shared with the host, the machine holds there all that its
// processes hold here, so that they and the host's programs keep one another out.
#include <algorithm>

#include "kernel/file/file_system.h"
#include "kernel/file/host_changes.h"
#include "kernel/kernel.h"

namespace cutaway::os {
namespace {

bool same_owner(const FileLock& first, const FileLock& second) {
    return first.kind == second.kind && first.owner == second.owner;
}

bool overlap(const FileLock& first, const FileLock& second) {
    return first.start < second.end && second.start < first.end;
}

bool is_flock(const FileLock& lock) {
    return lock.kind == FileLock::Owner::Flock;
}

// The host's FIFOs and devices are never opened.
bool is_lockable_on_host(const Kernel& kernel, const Vnode& vnode) {
    return kernel.files.is_shared_with_host(vnode) && (vnode.is<RegularFile>() || vnode.is<Directory>());
}

HostLock for_host(const FileLock& lock) {
    return {lock.is_exclusive ? HostLock::Kind::Exclusive : HostLock::Kind::Shared, is_flock(lock), lock.start,
            lock.end};
}

// Returns whether the owner held anything there.
bool remove_range(Kernel& kernel, VnodeId file, const FileLock& range) {
    if (kernel.files.vnodes.view(file).locks.empty()) return false;
    std::vector<FileLock>& locks = kernel.files.vnodes[file].locks;
    bool has_removed = false;
    for (const FileLock& held : std::exchange(locks, {})) {
        if (!same_owner(held, range) || !overlap(held, range)) {
            locks.push_back(held);
            continue;
        }
        has_removed = true;
        if (held.start < range.start) locks.emplace_back(held).end = range.start;
        if (held.end > range.end) locks.emplace_back(held).start = range.end;
    }
    announce(kernel, file);
    return has_removed;
}

// Gives up those parts of the range that no other lock of the machine covers.
void release_on_host(Kernel& kernel, const Vnode& vnode, const FileLock& range) {
    std::vector<FileLock> others = vnode.locks;
    std::erase_if(others,
                  [&](const FileLock& held) { return is_flock(held) != is_flock(range) || !overlap(held, range); });
    others.push_back({.start = range.end, .end = range.end});
    std::ranges::sort(others, {}, &FileLock::start);
    u64 start = range.start;
    for (const FileLock& held : others) {
        if (start < held.start)
            kernel.host->lock(*vnode.origin, {HostLock::Kind::None, is_flock(range), start, held.start}, 0);
        start = std::max(start, held.end);
    }
}

}  // namespace

std::optional<FileLock> find_conflict(const Vnode& vnode, const FileLock& wanted) {
    for (const FileLock& held : vnode.locks) {
        const bool same_family = is_flock(held) == is_flock(wanted);
        const bool excludes = held.is_exclusive || wanted.is_exclusive;
        if (same_family && excludes && overlap(held, wanted) && !same_owner(held, wanted)) return held;
    }
    return std::nullopt;
}

// The holder has no process id here, so it gets 0, as one outside a container does.
std::optional<FileLock> find_conflict_on_host(Kernel& kernel, VnodeId file, const FileLock& wanted) {
    const Vnode& vnode = kernel.files.vnodes.view(file);
    if (!is_lockable_on_host(kernel, vnode)) return std::nullopt;
    kernel.host->catch_up();
    const HostLock held = kernel.host->find_conflict(*vnode.origin, for_host(wanted));
    if (held.kind == HostLock::Kind::None) return std::nullopt;
    return FileLock{FileLock::Owner::Process, 0, held.kind == HostLock::Kind::Exclusive, held.start, held.end};
}

// Whoever takes a lock must see all that the last holder wrote.
bool lock(Kernel& kernel, VnodeId file, const FileLock& wanted, Nanoseconds patience) {
    constexpr size_t most_locks = 1024;
    const Vnode& vnode = kernel.files.vnodes[file];
    require(vnode.locks.size() < most_locks, ENOLCK);
    if (is_lockable_on_host(kernel, vnode)) {
        save_all_stores(kernel);  // a shared lock may be taking the place of an exclusive one
        const int error = kernel.host->lock(*vnode.origin, for_host(wanted), patience);
        if (error == EAGAIN) return false;
        check(error);
        notice_host_changes(kernel, file);
        reload_twinned_files(kernel);
    }
    remove_range(kernel, file, wanted);
    kernel.files.vnodes[file].locks.push_back(wanted);
    return true;
}

void unlock(Kernel& kernel, VnodeId file, const FileLock& range) {
    if (!remove_range(kernel, file, range) || !is_lockable_on_host(kernel, kernel.files.vnodes.view(file))) return;
    save_all_stores(kernel);
    notice_host_changes(kernel, file);  // so that the next holder's writes are not taken for the guest's own
    release_on_host(kernel, kernel.files.vnodes.view(file), range);
}

}  // namespace cutaway::os
