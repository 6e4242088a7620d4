// Tells true sharing from false sharing. No real processor has this, and it changes nothing that the caches do.
//
// When one core writes to a line, the others lose their copies of the whole line (bus.h), and each misses when it comes
// back. If it then uses a byte that was written while it was away, the miss brought it news, and the sharing is true.
// If it loses the line again without having used any such byte, the miss was for nothing. That is false sharing: two
// variables that have nothing to do with each other lie in one line, and padding between them would cure it.
//
//                     a byte that core 1 wrote
//                     v
//     the line:  [....x...........y...........]      core 0 misses, and uses only y: false sharing
//                [....x.......................]      core 0 misses, and uses x: true sharing
//
// To judge a miss takes every access to its line. So a line is watched only once it has been lost twice, and only until
// all its misses are judged or it has been quiet for a while. A miss on a line that is not watched gets no verdict.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "base/types.h"

namespace cutaway {

constexpr u32 longest_watched_line = 256;
using ByteSet = std::bitset<longest_watched_line>;  // by their offsets in a line

// A coherence miss, and the verdict on it.
struct SharingMiss {
    bool is_false = false;
    u32 core = 0;     // that missed
    u32 writer = 0;   // the last core to write while that one was away
    VirtAddr line;    // as the core that missed knows it
    ByteSet used;     // by that core, from the miss until the verdict
    ByteSet written;  // by the others while it was away
    ByteSet by_writer;

    // What coherence has cost on this line since its last verdict. That includes the upgrades that this miss led to.
    u64 misses = 0;
    u64 stall_cycles = 0;

    bool operator==(const SharingMiss&) const = default;
};

class SharingMonitor {
public:
    static constexpr u64 places = 1024;  // a block has one, which it takes from any other

    bool is_watching(u64 block) const { return !blocks_.empty() && blocks_[block % places] == block; }
    const std::vector<u64>& blocks() const { return blocks_; }  // by place; empty until one is watched

    void note_loss(u64 block, u32 core);

    // These three are for a block that is watched.
    bool has_lost(u64 block, u32 core) const;
    void note_miss(u64 block, u64 stall_cycles);
    void note_access(u64 block, u32 core, VirtAddr line, const ByteSet& bytes, bool writes);

    std::vector<SharingMiss> verdicts;  // until the kernel takes them

    bool operator==(const SharingMonitor&) const = default;

private:
    // Each core that has lost the line has a miss to be judged. It has come back if it has used any bytes.
    struct Line {
        std::optional<u64> last_lost;  // the block, whether or not it is watched
        std::vector<SharingMiss> open;
        u64 misses = 0;
        u64 stall_cycles = 0;
        u32 quiet_accesses = 0;

        bool operator==(const Line&) const = default;
    };

    void judge(Line& line, SharingMiss miss, bool is_false);

    std::vector<u64> blocks_;
    std::vector<Line> lines_;
};

}  // namespace cutaway
