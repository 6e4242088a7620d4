// Requests that the L3 has yet to serve. What it answers changes only counters, never the program or the levels above,
// so compiled code need not wait for it. That pays, because the L3's tables are too large for the host's own inner
// caches: served one by one, each request waits for the host's memory; served together, they all wait at once.
#pragma once

#include <array>

#include "hardware/costs.h"

namespace cutaway {

struct Backlog {
    struct Request {
        u64 block;
        Costs* costs;  // of the instruction that missed, or null for a line that is written back
    };

    static constexpr size_t capacity = 256;

    u64 count = 0;  // always 0 while no compiled code runs
    std::array<Request, capacity> requests{};
};

}  // namespace cutaway
