// The accesses to memory that a thread is about to make. These functions leave the history at the focus.
#pragma once

#include "inspect/segments.h"
#include "view/program/session.h"

namespace cutaway::view {

struct ComingAccess {
    // An access whose fault is repaired is made again, so it comes twice.
    enum class Fate : u8 { Done, Repaired, Refused };

    Moment moment = 0;
    CpuObserver::DataAccess access;  // a fetch is among them only if it faults
    Fate fate = Fate::Done;
    VirtAddr instruction;
    unsigned instruction_length = 0;  // for one that is done
    std::optional<Segment> segment;   // for one through %fs or %gs
    bool follows_others = false;      // other cores have their turns between the focus and it
};

// For a lane that is masked off, the CPU repeats the access of a lane beside it that is on. The page leaves that out.
bool is_repeat(const CpuObserver::DataAccess& earlier, const CpuObserver::DataAccess& later);

// Runs ahead to the end of the line, and further if that makes no access. It stops at the kernel's business, except
// for a page fault that is repaired, and goes on past the turns of other cores.
std::vector<ComingAccess> look_ahead(Session& session, const Focus& focus, size_t most);

// The access that has just raised a signal, or else the next. At the start of a line, one that faults or goes through
// a segment is taken before those that lead up to it.
std::optional<ComingAccess> access_of_interest(Session& session, const Focus& focus);

// The next access, and those of the same kind and size that its instruction also makes. With none in sight, the fetch
// of the next instruction will do.
std::vector<CpuObserver::DataAccess> next_accesses(Session& session, const Focus& focus);

}  // namespace cutaway::view
