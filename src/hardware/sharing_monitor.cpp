#include "hardware/sharing_monitor.h"

#include <algorithm>
#include <utility>

namespace cutaway {

constexpr u64 no_watched_block = ~u64{0};
constexpr u32 most_quiet_accesses = 256;

void SharingMonitor::note_loss(u64 block, u32 core) {
    blocks_.resize(places, no_watched_block);
    lines_.resize(places);
    Line& line = lines_[block % places];
    if (std::exchange(line.last_lost, block) != block) {
        blocks_[block % places] = no_watched_block;
        return;
    }
    if (std::exchange(blocks_[block % places], block) != block) {
        line.open.clear();
        line.misses = line.stall_cycles = 0;
    }
    if (std::ranges::count(line.open, core, &SharingMiss::core) == 0) line.open.push_back({.core = core});
}

bool SharingMonitor::has_lost(u64 block, u32 core) const {
    const std::vector<SharingMiss>& misses = lines_[block % places].open;
    const auto own = std::ranges::find(misses, core, &SharingMiss::core);
    return own != misses.end() && own->used.none();
}

void SharingMonitor::note_miss(u64 block, u64 stall_cycles) {
    Line& line = lines_[block % places];
    line.misses++;
    line.stall_cycles += stall_cycles;
    line.quiet_accesses = 0;
}

void SharingMonitor::note_access(u64 block, u32 core, VirtAddr line_start, const ByteSet& bytes, bool writes) {
    Line& line = lines_[block % places];
    const auto own = std::ranges::find(line.open, core, &SharingMiss::core);
    if (own != line.open.end()) {
        own->line = line_start;
        own->used |= bytes;
        if ((bytes & own->written).any()) {
            judge(line, *own, false);
            line.open.erase(own);
        }
    }

    // A write ends the stay of every other core, and is news to it if it comes back.
    for (SharingMiss& other : line.open) {
        if (!writes || other.core == core) continue;
        if (other.used.any()) judge(line, std::exchange(other, {.core = other.core}), true);
        if (std::exchange(other.writer, core) != core) other.by_writer.reset();
        other.by_writer |= bytes;
        other.written |= bytes;
    }
    if (line.open.empty() || ++line.quiet_accesses == most_quiet_accesses) blocks_[block % places] = no_watched_block;
}

void SharingMonitor::judge(Line& line, SharingMiss miss, bool is_false) {
    miss.is_false = is_false;
    miss.misses = std::exchange(line.misses, 0);
    miss.stall_cycles = std::exchange(line.stall_cycles, 0);
    verdicts.push_back(miss);
}

}  // namespace cutaway
