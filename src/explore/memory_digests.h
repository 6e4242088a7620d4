// The private memory of each address space, hashed a page at a time. Shared memory is a file; see file_digests.h.
#pragma once

#include "explore/state.h"

namespace cutaway::explore {

struct SpaceDigest {
    struct Page {
        VirtAddr address;
        Frame frame{};
        u64 digest = 0;
    };

    std::vector<Page> pages;  // those that the program may have written, in order
    u64 layout = 0;
    bool has_shared_regions = false;
    u64 whole = 0;
};

// `moved` is the space of the thread that ran between the two states.
void update_space_digests(State& state, const State& before, os::SpaceId moved);

}  // namespace cutaway::explore
