// Requests for the L2 and the L3, which the plain model serves in batches.
//
// What those levels answer changes only counters, never the program or the first levels, so the program need not wait
// for it. That pays, because the L3's lines are too many for the host's own inner caches. Served one by one, each
// request waits for the host's memory; served together, they can all be asked for early.
#pragma once

#include "hardware/hardware.h"

namespace cutaway::accelerator {

class MissQueue {
public:
    enum class Kind : u8 {
        Read,
        Write,      // a store that the first level does not allocate for
        WriteBack,  // a dirty line that was evicted, or a store that is written through
    };

    explicit MissQueue(Miss& miss) : miss_(miss) {}

    // Without batches, each request is served at once.
    void attach(Hierarchy& hierarchy, bool batches) {
        hierarchy_ = &hierarchy;
        limit_ = batches ? requests_.size() : 1;
    }

    void add(Kind kind, CacheLevel from, PhysAddr address, Costs& costs) {
        requests_[count_++] = {address, &costs, kind, from};
        if (count_ == limit_) serve();
    }

    void serve();

private:
    struct Request {
        PhysAddr address;
        Costs* costs;
        Kind kind;
        CacheLevel from;
    };

    Miss& miss_;
    Hierarchy* hierarchy_ = nullptr;
    size_t limit_ = 1;
    size_t count_ = 0;
    std::array<Request, 256> requests_{};
};

}  // namespace cutaway::accelerator
