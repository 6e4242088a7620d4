// A stamp has room only for an epoch. This log tells which thread that epoch belonged to, and which locks it held.
#pragma once

#include <deque>

#include "lenses/races/model/lock_order.h"

namespace cutaway::races {

// For all the threads that have one ThreadIndex in turn. Each change must come at the start of a new epoch.
class ThreadLog {
public:
    void start(Epoch epoch, Pid thread);
    void lock(Epoch epoch, const LockUse& lock);
    void unlock(Epoch epoch, VirtAddr address);  // nothing happens if it is not held

    const std::vector<LockUse>& held() const { return held_; }
    const LockUse* find_held(VirtAddr address) const;

    Pid thread_in(Epoch epoch) const;
    std::optional<std::vector<VirtAddr>> held_in(Epoch epoch) const;  // nothing if that was too long ago

private:
    struct Change {
        Epoch epoch = 0;
        bool locks = false;
        VirtAddr address;
    };

    void add(const Change& change);

    std::map<Epoch, Pid> threads_;  // by their first epochs
    std::vector<LockUse> held_;
    std::deque<Change> changes_;
    Epoch oldest_known_ = 0;
};

}  // namespace cutaway::races
