// Ranges of memory that are watched, arranged to answer quickly however many there are.
#pragma once

#include <algorithm>
#include <vector>

#include "cpu/observer.h"

namespace cutaway::interpreter {

class Watchpoints {
public:
    explicit Watchpoints(std::vector<Watchpoint> watchpoints = {}) {
        std::ranges::sort(watchpoints, {}, &Watchpoint::start);
        Reach reach;
        for (const Watchpoint& watchpoint : watchpoints) {
            reach.start = watchpoint.start;
            const VirtAddr end = watchpoint.start + std::min(watchpoint.size, ~watchpoint.start.value);
            if (watchpoint.on_read) reach.reads_end = std::max(reach.reads_end, end);
            if (watchpoint.on_write) reach.writes_end = std::max(reach.writes_end, end);
            reaches_.push_back(reach);
        }
    }

    bool empty() const { return reaches_.empty(); }

    struct Watched {
        bool reads = false;
        bool writes = false;
    };

    // What is watched anywhere in these bytes.
    Watched in(VirtAddr start, u64 size) const {
        const auto beyond = std::ranges::lower_bound(reaches_, start + size, {}, &Reach::start);
        if (beyond == reaches_.begin()) return {};
        return {std::prev(beyond)->reads_end > start, std::prev(beyond)->writes_end > start};
    }

private:
    // How far the watchpoints that start here or lower reach.
    struct Reach {
        VirtAddr start;
        VirtAddr reads_end;
        VirtAddr writes_end;
    };

    std::vector<Reach> reaches_;
};

}  // namespace cutaway::interpreter
