// Gives up the host's huge pages where they cost more than they save.
//
// One fault for 2 MB is usually far cheaper than 512 small ones. But many virtual machines hand their free huge pages
// back to the real machine, and to get one again then takes several times as long as the small pages would. Which kind
// comes next depends on what was lately freed. So as the process grows, a huge page is timed now and then.
#pragma once

#include "base/types.h"

namespace cutaway::accelerator {

class HugePageGauge {
public:
    void note_memory_in_use(u64 bytes) {
        if (bytes >= next_trial_) try_a_page(bytes);
    }

private:
    static constexpr u64 least_growth = 2 << 20;  // between trials

    void try_a_page(u64 bytes_in_use);

    u64 next_trial_ = 2 * least_growth;
};

}  // namespace cutaway::accelerator
