#include "explore/handler_tracker.h"

namespace cutaway::explore {

void HandlerTracker::enter(int signal, std::vector<WordAccess> interrupted) {
    const DeadStack dead = dead_stack_of(kernel_, thread_);
    const Footprint frame = log_.take();
    const VirtAddr frame_end =
        frame.accesses().empty() ? dead.end : frame.accesses().back().address + WordAccess::word_size;

    // The handler's frames reuse the stack of calls that have returned, and that is no conflict.
    std::erase_if(interrupted, [&](const WordAccess& access) {
        const bool is_dead = dead.start && access.address >= dead.start && access.address < frame_end;
        return is_dead || (access.is_kernels && access.was_chosen);
    });
    handlers_.push_back({signal, VirtAddr(registers_of(kernel_, thread_)[Rsp]), Footprint(std::move(interrupted))});
}

// Another handler may start at the same place, so the interrupted code's accesses become part of the footprint again.
void HandlerTracker::leave(bool shares_memory) {
    if (handlers_.empty()) return;
    if (!shares_memory) log_again(handlers_.back().interrupted);
    handlers_.pop_back();
}

// After a longjmp the interrupted code never goes on, so the outcome depends on which of its writes it had made.
bool HandlerTracker::notice_longjmp() {
    const size_t depth = handlers_.size();
    while (!handlers_.empty() && has_left(handlers_.back())) {
        const RunningHandler handler = std::move(handlers_.back());
        handlers_.pop_back();
        const Footprint done = log_.take();
        conflicts_.compare(handler, done);
        log_again(done);
        const DeadStack dead = dead_stack_of(kernel_, thread_);
        conflicts_.learn_writes(handler.interrupted, [&](const WordAccess& access) {
            return access.address < dead.start || access.address >= dead.end;
        });
    }
    return handlers_.size() < depth;
}

// A handler has been left once the stack pointer is above its frame, or off the alternate stack that holds the frame.
bool HandlerTracker::has_left(const RunningHandler& handler) const {
    constexpr u64 popped_before_sigreturn = 16;
    const u64 top = registers_of(kernel_, thread_)[Rsp];
    if (is_on_alternate_stack(kernel_, thread_, top)) return false;
    return is_on_alternate_stack(kernel_, thread_, handler.frame.value) ||
           top > handler.frame.value + popped_before_sigreturn;
}

void HandlerTracker::log_again(const Footprint& footprint) {
    for (const WordAccess& access : footprint.accesses()) {
        log_.add(access);
    }
}

}  // namespace cutaway::explore
