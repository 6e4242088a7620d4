// Guesses that a thread is in a busy-wait loop, from its registers and innermost frames coming round to the same values
// again. Its move then ends, so that the others can run. A wrong guess only costs one more state.
#pragma once

#include <unordered_set>

#include "kernel/step.h"

namespace cutaway::explore {

class SpinDetector {
public:
    // Takes a sample of the thread, and says whether an earlier one was the same.
    bool has_repeated(const Kernel& kernel, Host& host, Pid thread);

private:
    std::unordered_set<u64> samples_;
};

}  // namespace cutaway::explore
