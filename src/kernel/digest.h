// A hash of all in a kernel that the guest can observe, by which a search knows a state that it has met before.
// digest.cpp has the rules.
#pragma once

#include <memory>

#include "base/random.h"
#include "kernel/inspect.h"

namespace cutaway {

// Folds values into 64 bits. Among ten million states, two share a digest by chance once in 300,000 searches.
// A stored schedule ends in such a digest, so the way of folding must never change.
class Digest {
public:
    template <typename... Values>
    Digest& add(Values... values) {
        (fold(values), ...);
        return *this;
    }

    Digest& add_bytes(const void* bytes, size_t size);

    u64 value() const { return value_; }

private:
    void fold(auto number) { value_ = Random(value_ ^ static_cast<u64>(number)).next(); }
    void fold(VirtAddr address) { fold(address.value); }

    u64 value_ = 0;
};

template <typename... Values>
u64 digest_of(Values... values) {
    return Digest().add(values...).value();
}

// Stack that no frame uses. What it holds has no bearing on what happens next, so a digest leaves it out.
struct DeadStack {
    Pid process{};
    VirtAddr start;
    VirtAddr end;
};

// What lies below the thread's stack pointer. It is empty for a stack that the program made for itself.
DeadStack dead_stack_of(const Kernel& kernel, Pid thread);

namespace os {
struct SpaceDigest;
}

// The digest of a kernel without swap, and the parts of it that are worth keeping for the next one.
struct KernelDigest {
    u64 value = 0;
    u64 files = 0;
    std::map<u32, std::shared_ptr<const os::SpaceDigest>> address_spaces;
};

// A kernel that another was copied from, and the one thread that has run in the copy since (0 for none).
struct DigestedAncestor {
    const Kernel& kernel;
    const KernelDigest& digest;  // may be empty
    Pid thread{};
};

// What the caller knows to make no difference.
struct Indifference {
    std::span<const DeadStack> retired;  // the stacks of ended threads

    // In order of address. The buffered stores of all other instructions drain along with the store before them.
    std::span<const VirtAddr> contended_sites;

    bool to_time_left = false;  // on sleeps and timers
};

// Only what the kernel no longer shares with its ancestor is hashed again.
KernelDigest digest_kernel(const Kernel& kernel, const DigestedAncestor& ancestor, const Indifference& indifference);

}  // namespace cutaway
