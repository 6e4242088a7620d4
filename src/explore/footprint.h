// The memory that a thread has touched since it last did anything that others can notice.
//
// Such accesses happen before nothing that another thread has done since. So if two threads' footprints overlap, and
// one of them writes there, no happens-before order holds between the two accesses: they race.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/types.h"

namespace cutaway::explore {

// An access within one aligned word.
struct Touch {
    u64 cell = 0;  // names the word, in whichever process
    VirtAddr address;
    VirtAddr site;  // the instruction
    u64 step = 0;   // how many had been taken before it
    u8 bytes = 0;   // a bit for each
    bool reads = false;
    bool writes = false;
    bool is_kernels = false;
    bool was_chosen = false;  // it came straight after a choice, so both orders are tried anyway
};

class Footprint {
public:
    Footprint() = default;
    explicit Footprint(std::vector<Touch> touches);

    // In order of cell.
    const std::vector<Touch>& touches() const;
    u64 digest() const { return digest_; }

    using Visit = std::function<void(const Touch& earlier, const Touch& later)>;
    void for_each_conflict(const Footprint& later, const Visit& visit) const;

private:
    std::shared_ptr<const std::vector<Touch>> touches_;
    u64 digest_ = 0;
};

// Gathers touches, and leaves out most of those that a loop repeats.
class TouchLog {
public:
    void add(const Touch& touch);
    size_t size() const { return touches_.size(); }
    Footprint take();

private:
    std::vector<Touch> touches_;
    std::vector<u32> recent_ = std::vector<u32>(4096);  // positions in touches_, by a hash; any may be stale
};

}  // namespace cutaway::explore
