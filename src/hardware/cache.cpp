#include "hardware/cache.h"

namespace cutaway {

Cache::Cache(u64 sets, u32 ways, Replacement replacement) : sets_(sets), ways_(ways), replacement_(replacement) {
    std::vector<Line> empty_set;
    for (u32 way = ways; way-- > 0;) {
        empty_set.push_back({.way = way});
    }
    lines_.reserve(sets * ways);
    for (u64 set = 0; set < sets; set++) {
        lines_.insert(lines_.end(), empty_set.begin(), empty_set.end());
    }
}

void Cache::invalidate(u64 block) {
    Line* line = find(block);
    if (line == nullptr) return;
    *line = {.way = line->way};

    // The line moves back to its place among the empty ones at the end of its set.
    const Line* const last = &lines(set_of(block)).back();
    for (; line != last && (line[1].state != State::Empty || line[1].way > line->way); line++) {
        std::swap(line[0], line[1]);
    }
}

void Cache::invalidate_all() {
    for (u64 set = 0; set < sets_; set++) {
        u32 way = ways_;
        for (Line& line : lines(set)) {
            line = {.way = --way};
        }
    }
}

}  // namespace cutaway
