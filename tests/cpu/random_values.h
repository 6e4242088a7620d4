// Random operands that favour the edges: carries, signs, zeros, denormals, infinities and NaNs.
#pragma once

#include <vector>

#include "base/random.h"
#include "cpu/state.h"

namespace cutaway::test {

u64 random_integer(Random& random);
u32 random_mxcsr(Random& random);
std::vector<u8> random_data(Random& random, size_t size);
CpuState random_state(Random& random, CpuMode mode);

// The first seed of a test. CUTAWAY_TEST_SEED picks another, to search further.
u64 first_seed();

}  // namespace cutaway::test
