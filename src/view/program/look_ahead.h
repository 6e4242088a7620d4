// The accesses to memory that a thread is about to make.
#pragma once

#include "view/program/session.h"

namespace cutaway::view {

struct ComingAccess {
    Moment moment = 0;
    CpuObserver::DataAccess access;
};

// Runs ahead to the end of the line, and further if that makes no access, and then returns to the focus. It stops at
// the kernel's business.
std::vector<ComingAccess> look_ahead(Session& session, const Focus& focus, size_t most);

// With none in sight, the fetch of the next instruction will do.
CpuObserver::DataAccess next_access(Session& session, const Focus& focus);

}  // namespace cutaway::view
