// The few pieces of machine code through which all compiled code is entered and left, and calls C++.
#pragma once

#include "accelerator/backend.h"
#include "accelerator/x64/host.h"

namespace cutaway::accelerator::x64 {

// These are called with a Safepoint in rdx, and an access with its address in rcx. They change only the scratch
// registers, and an access gives its host address as rcx + rdx. If they cannot go on, they leave at the safepoint.
struct SlowPaths {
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
struct Trampolines {
    Departure (*enter)(Context* context, const u8* code) = nullptr;

    // C++ may change any vector register, and most code has none in use. So the slow paths come in several versions,
    // which save the first 0, 4, 8, 12 or all of them.
    static constexpr unsigned vectors_per_version = 4;
    std::array<SlowPaths, 5> slow_paths;
    const SlowPaths& slow_paths_saving(u16 vectors) const {
        return slow_paths[(std::bit_width(vectors) + vectors_per_version - 1) / vectors_per_version];
    }

    // These are jumped to.
    u8* leave_at_safepoint = nullptr;  // with the address of a trap, if any, in rcx
    u8* leave_by_link = nullptr;       // the Link in rdx
    u8* leave = nullptr;               // to the address in rax
};

Trampolines emit_trampolines(CodeArea& a, const Surroundings& around);

}  // namespace cutaway::accelerator::x64
