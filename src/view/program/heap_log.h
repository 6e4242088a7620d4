// Every block that malloc has handed out, with the moments of its birth and death.
#pragma once

#include <map>
#include <vector>

#include "history/moment.h"
#include "inspect/allocation_tracker.h"

namespace cutaway::view {

struct HeapBlock {
    VirtAddr start;
    u64 size = 0;
    Moment born = 0;
    Moment freed = end_of_time;
    CodeOrigin site;  // the user's call that asked for it; `file` is 0 for a library's own block

    bool holds(VirtAddr address) const { return address == start || address - start < size; }
};

class HeapLog {
public:
    static constexpr size_t most_blocks = 500'000;

    void start_empty(Pid process, Moment moment) { heaps_[process][moment] = {}; }
    void inherit(Pid parent, Pid child, Moment moment);

    void record(Pid process, const Allocation& allocation, Moment moment);

    // From this moment on nothing is known, as there were too many blocks.
    Moment full_since() const { return full_since_; }

    // In order of address.
    std::vector<const HeapBlock*> live_blocks(Pid process, Moment moment) const;
    const HeapBlock* freed_block_at(Pid process, Moment moment, VirtAddr address) const;

private:
    struct Heap {
        std::vector<HeapBlock> blocks;    // in order of birth
        std::map<VirtAddr, size_t> live;  // at the end of the run so far
    };

    Heap& latest_heap(Pid process) { return heaps_.at(process).rbegin()->second; }
    std::span<const HeapBlock> born_by(Pid process, Moment moment) const;
    void add(Heap& heap, const HeapBlock& block);
    static void free(Heap& heap, VirtAddr start, Moment moment);

    std::map<Pid, std::map<Moment, Heap>> heaps_;  // each execve starts another
    size_t block_count_ = 0;
    Moment full_since_ = end_of_time;
};

}  // namespace cutaway::view
