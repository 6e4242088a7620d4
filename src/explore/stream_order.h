// Which calls on pipes and sockets depend on each other. Calls on different streams never do.
//
// Most calls on one stream do not either. A read that finds nothing sleeps, so it cannot come before the write that
// fills an empty stream, and that write may as well be made at once (see early_calls.h). The same holds of a close and
// the read that finds the end of the file. What is left to choose is the order of two writers, or of two readers, and
// whether a read takes the first of two writes alone.
#pragma once

#include "kernel/streams.h"

namespace cutaway::explore {

// Whether the later call would have slept until the early one was made.
bool waits_for(const os::StreamUse& later, const os::StreamUse& early);

// Otherwise, whether either might have gone differently if the later one had come first. Two calls at the same end
// depend on each other. At opposite ends, these do:
//
//     early call       later call
//     a short read     a write, which it would have read too
//     the last close   a write, which would have succeeded
//     a write          the last close, after which it would have failed
//     nearly any       one that is not plain
bool depends_on(const os::StreamUse& later, const os::StreamUse& early);

// Whether it matters if the caller is killed just before the call or just after. Its end closes its streams anyway.
bool matters_if_killed(const os::StreamUse& early);

}  // namespace cutaway::explore
