// The kernel also works for threads that do not have the CPU. So a lens whose rules work on one selected thread selects
// such a thread for the length of the event, and then goes back to the running one.
#pragma once

#include "inspect/inspector.h"

namespace cutaway {

template <typename Selector>
class ThreadScope {
public:
    ThreadScope(Selector& selector, Pid thread) : selector_(selector) {
        selector.select_thread(thread);
        selector.now = selector.inspector.hardware().counter();
    }
    ~ThreadScope() { selector_.select_thread(selector_.state.running); }
    ThreadScope(const ThreadScope&) = delete;
    ThreadScope& operator=(const ThreadScope&) = delete;

    explicit operator bool() const { return selector_.has_thread(); }

private:
    Selector& selector_;
};

}  // namespace cutaway
