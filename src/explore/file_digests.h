// What the guest has made of its files, pipes, sockets and System V objects.
#pragma once

#include "kernel/kernel.h"

namespace cutaway::explore {

u64 digest_files(const Kernel& kernel);

// A deadline, as it counts in a fingerprint.
inline Nanoseconds time_left(const Kernel& kernel, Nanoseconds deadline) {
    return deadline == os::never ? os::never : std::max<Nanoseconds>(deadline - kernel.scheduler.standing_time, 0);
}

}  // namespace cutaway::explore
