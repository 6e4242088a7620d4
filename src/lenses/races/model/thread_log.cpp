#include "lenses/races/model/thread_log.h"

#include "base/lists.h"

namespace cutaway::races {

void ThreadLog::start(Epoch epoch, Pid thread) {
    while (!held_.empty()) {
        unlock(epoch, held_.back().address);
    }
    threads_[epoch] = thread;
}

void ThreadLog::lock(Epoch epoch, const LockUse& lock) {
    held_.push_back(lock);
    add({epoch, true, lock.address});
}

void ThreadLog::unlock(Epoch epoch, VirtAddr address) {
    const LockUse* lock = find_held(address);
    if (lock == nullptr) return;
    held_.erase(held_.begin() + (lock - held_.data()));
    add({epoch, false, address});
}

const LockUse* ThreadLog::find_held(VirtAddr address) const {
    const auto found = std::ranges::find(held_.rbegin(), held_.rend(), address, &LockUse::address);
    return found != held_.rend() ? &*found : nullptr;
}

void ThreadLog::add(const Change& change) {
    constexpr size_t most_changes = 4096;
    changes_.push_back(change);
    if (changes_.size() <= most_changes) return;
    oldest_known_ = changes_.front().epoch;
    changes_.pop_front();
}

Pid ThreadLog::thread_in(Epoch epoch) const {
    return std::prev(threads_.upper_bound(epoch))->second;
}

// Starts from the locks that are held now, and undoes each later change.
std::optional<std::vector<VirtAddr>> ThreadLog::held_in(Epoch epoch) const {
    if (epoch < oldest_known_) return std::nullopt;
    std::vector<VirtAddr> held = transformed(held_, &LockUse::address);
    for (auto change = changes_.rbegin(); change != changes_.rend() && change->epoch > epoch; ++change) {
        if (change->locks) {
            held.erase(std::ranges::find(held, change->address));
        } else {
            held.push_back(change->address);
        }
    }
    return held;
}

}  // namespace cutaway::races
