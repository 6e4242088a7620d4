// The memory that a thread has touched in its last move, which is how data races are found.
//
// One access happens before another (Lamport, "Time, Clocks, and the Ordering of Events in a Distributed System") if
// they are in one thread, or if a chain of synchronisation leads from the first to the second. Since these accesses,
// the thread has done nothing that another can notice, so no such chain has begun. So if two threads' footprints
// overlap, and one of them writes there, neither access happens before the other: they race.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/types.h"

namespace cutaway::explore {

// An access within one aligned word.
struct WordAccess {
    static constexpr u64 word_size = 8;

    u64 word = 0;  // names the word, in whichever process
    VirtAddr address;
    VirtAddr site;  // the instruction
    u64 step = 0;   // how many had been taken before it
    u8 bytes = 0;   // a bit for each
    bool reads = false;
    bool writes = false;
    bool is_kernels = false;
    bool is_librarys = false;  // the instruction is in one of the system's libraries
    bool was_chosen = false;   // it was the first step of a move, so both orders are tried anyway
};

class Footprint {
public:
    Footprint() = default;
    explicit Footprint(std::vector<WordAccess> accesses);

    // In order of word.
    const std::vector<WordAccess>& accesses() const;
    u64 digest() const { return digest_; }

    using Visit = std::function<void(const WordAccess& earlier, const WordAccess& later)>;
    void for_each_overlap(const Footprint& later, const Visit& visit) const;  // where at least one of the two writes
    void for_each_conflict(const Footprint& later, const Visit& visit) const;

private:
    std::shared_ptr<const std::vector<WordAccess>> accesses_;
    u64 digest_ = 0;
};

// Gathers accesses, and leaves out most of those that a loop repeats.
class AccessLog {
public:
    void add(const WordAccess& access);
    size_t size() const { return accesses_.size(); }
    Footprint take();

private:
    std::vector<WordAccess> accesses_;
    std::vector<u32> recent_ = std::vector<u32>(4096);  // positions in accesses_, by a hash; any may be stale
};

}  // namespace cutaway::explore
