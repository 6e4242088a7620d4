// The accesses to memory that a thread is about to make.
#include <algorithm>

#include "view/program/moves.h"
#include "view/program/panes.h"

namespace cutaway::view {
namespace {

class AccessWatcher : public Observer {
public:
    CpuInterests interests() const override { return {.accesses = true}; }
    void on_access(const DataAccess& access) override { seen.push_back({moment, access}); }

    Moment moment = 0;
    std::vector<ComingAccess> seen;
};

}  // namespace

std::vector<ComingAccess> look_ahead(Session& session, const Focus& focus, size_t most) {
    constexpr Moment furthest_look = 200;
    History& history = session.history();
    const std::vector<Breakpoint> lines = line_breakpoints(session, focus.process());
    const Moment end = std::min(session.last_moment(), focus.moment + furthest_look);
    AccessWatcher watcher;
    while (history.now() < end && watcher.seen.size() < most) {
        if (history.next_step().kind != NextStep::Kind::Instruction || history.next_step().thread != focus.thread.id)
            break;
        const Breakpoint here = {focus.process(), registers_of(session.kernel(), focus.thread.id).rip};
        if (!watcher.seen.empty() && std::ranges::binary_search(lines, here)) break;
        watcher.moment = history.now();
        history.observe(history.now() + 1, watcher);
    }
    history.seek(focus.moment);
    return watcher.seen;
}

CpuObserver::DataAccess next_access(Session& session, const Focus& focus) {
    const std::vector<ComingAccess> coming = look_ahead(session, focus, 1);
    return coming.empty() ? CpuObserver::DataAccess{.address = focus.thread.registers.rip, .size = 1}
                          : coming[0].access;
}

}  // namespace cutaway::view
