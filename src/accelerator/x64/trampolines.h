// The few pieces of machine code through which all compiled code is entered and left, and calls C++.
#pragma once

#include "accelerator/backend.h"
#include "accelerator/x64/host.h"

namespace cutaway::accelerator::x64 {

// These are called with a Safepoint in rdx, and an access with its address in rcx. An access gives its host address as
// rcx + rdx. If they cannot go on, they leave at the safepoint.
struct SlowPaths {
    RegisterSet kept;  // they may change any other

    u8* fetch = nullptr;
    u8* cover = nullptr;          // for the leader of a group
    u8* fetch_line = nullptr;     // this one takes a LineFetch in rax
    u8* serve_misses = nullptr;   // and these two keep rcx and rdx
    std::array<u8*, 4> access{};  // by AccessKind

    // These first look in the soft TLB, for an access that had hoped to share its neighbour's entry.
    std::array<u8*, 4> access_anew{};
};

inline Mem access_size() {
    return asmjit::x86::word_ptr(rdx, offsetof(Safepoint, reach.size));
}

// Where a trampoline takes a Safepoint, it is in rdx.
class Trampolines {
public:
    Trampolines(CodeArea& area, const Surroundings& around) : a_(area), around_(around) {}

    // For an area that is empty again.
    void restart();

    // Most code has few registers in use, and so little to save. A version is written when it is first asked for.
    const SlowPaths& slow_paths_keeping(RegisterSet in_use);

    Departure (*enter)(Context* context, const u8* code) = nullptr;

    // These are jumped to.
    u8* leave_at_safepoint = nullptr;  // with the address of a trap, if any, in rcx
    u8* leave_by_link = nullptr;       // the Link in rdx
    u8* leave = nullptr;               // to the address in rax

private:
    static constexpr unsigned vectors_per_version = 4;

    void emit_slow_paths(SlowPaths& paths);

    CodeArea& a_;
    const Surroundings& around_;
    std::array<std::array<SlowPaths, 2>, 5> versions_;  // by the vectors that they keep, and then the integers
};

}  // namespace cutaway::accelerator::x64
