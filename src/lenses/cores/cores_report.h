// What a run's report says of its cores.
#pragma once

#include "base/json.h"
#include "lenses/cores/sharing_lens.h"
#include "lenses/cores/wait_lens.h"
#include "lenses/profile/profile.h"
#include "report/layout.h"

namespace cutaway {

struct CoresReport {
    u64 elapsed_cycles = 0;
    std::vector<CoreView> cores;
    std::optional<BusStatistics> bus;  // if it was in use
    u64 line_size = 0;
    std::vector<Sharing> sharing;
    std::vector<LockWait> waits;

    u64 busy_cycles() const;
    bool has_used_several() const;

    // How many cores' worth of work was done at once. The stalls of coherence misses are no work.
    double speed_up() const;
};

// What lenses gather is for the caller to add.
CoresReport begin_cores_report(const Kernel& kernel);

// How to end this false sharing.
struct Cure {
    u64 padding = 0;  // the bytes to add; 0 if padding is not the way
    std::string text;
};
Cure find_cure(const Sharing& sharing, u64 line_size);

// Empty for a program whose threads never ran at once, and never waited long for one another.
std::string render(const CoresReport& report, const Profile& profile, const TextOptions& options);
void add_to_json(Json& run, const CoresReport& report);

}  // namespace cutaway
