// Notes every store into the heap, at the speed of compiled code. So the checks after a request cost in proportion to
// what the allocator wrote, however many blocks are live.
#pragma once

#include <vector>

#include "cpu/rewriter.h"

namespace cutaway::heap {

struct Range {
    VirtAddr start;
    VirtAddr end;

    u64 size() const { return end - start; }
    bool contains(VirtAddr address) const { return address >= start && address < end; }
    bool meets(Range other) const { return start < other.end && other.start < end; }
};

class StoreLog : public Rewriter {
public:
    explicit StoreLog(Range watched) : watched_(watched) {}
    StoreLog(const StoreLog&) = delete;
    StoreLog& operator=(const StoreLog&) = delete;

    ir::Region rewrite(const ir::Region& region, std::span<const CodeOrigin> origins, CpuMode mode) override;

    void add(Range range);
    void clear();

    // What was written since clear(), in order of address, with ranges that touch made one.
    const std::vector<Range>& merged();

private:
    Range watched_;
    std::vector<Range> ranges_;
    size_t merged_count_ = 0;
};

}  // namespace cutaway::heap
