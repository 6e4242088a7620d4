#pragma once

#include "base/types.h"

namespace cutaway::engine {

// Keeps the host's mxcsr as it was, across C++ code that compiled guest code has called.
class KeepMxcsr {
public:
    KeepMxcsr() : saved_(__builtin_ia32_stmxcsr()) {}
    ~KeepMxcsr() { __builtin_ia32_ldmxcsr(saved_); }
    KeepMxcsr(const KeepMxcsr&) = delete;
    KeepMxcsr& operator=(const KeepMxcsr&) = delete;

private:
    u32 saved_;
};

}  // namespace cutaway::engine
