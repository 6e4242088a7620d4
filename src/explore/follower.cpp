#include "explore/follower.h"

namespace cutaway::explore {

Follower::Follower(Runner& runner, Machine& machine, PlainObserver& observer, std::function<bool()> should_stop)
    : runner_(runner),
      kernel_(machine.kernel()),
      observer_(observer),
      attachment_(kernel_, runner.host(), observer),
      should_stop_(std::move(should_stop)) {}

// Any of the process's files may have code at that offset. Code that is in no file goes by its address.
std::vector<VirtAddr> Follower::addresses_of(u64 offset) const {
    std::vector<VirtAddr> found;
    for (const RegionView& region : view_regions(kernel_, observer_.running)) {
        if (!region.executable) continue;
        const u64 first = code_origin(kernel_, observer_.running, region.start).offset;
        if (offset - first < region.end - region.start) found.push_back(region.start + (offset - first));
    }
    return found;
}

std::optional<os::Choice> Follower::choose() const {
    if (segment_.drains > 0) return os::Choice{.drains = segment_.thread};
    const bool holds = segment_.holds && os::steps_taken(kernel_) == first_step_;
    return os::Choice{.thread = segment_.thread, .reaps = segment_.reaps, .holds = holds, .delay = segment_.delay};
}

void Follower::drain() {
    for (u64 count = 0; count < segment_.drains && !buffered_stores(kernel_, segment_.thread).empty(); count++) {
        os::step(kernel_, runner_.engine(), *this);
    }
}

u64 Follower::allow(const NextStep& next) {
    constexpr u64 longest_burst = 1 << 22;
    if (next.kind == NextStep::Kind::Instruction) return std::min(longest_burst, last_step_ - os::steps_taken(kernel_));
    const bool arrives = next.begins_system_call() && !segment_.call.empty() &&
                         os::name_of_coming_call(kernel_, runner_.host(), next.thread) == segment_.call;
    return arrives && ++arrivals_ == segment_.count ? 0 : 1;
}

u64 Follower::follow(const Segment& segment, u64 last_step) {
    segment_ = segment;
    last_step_ = last_step;
    first_step_ = os::steps_taken(kernel_);
    arrivals_ = 0;
    if (segment.drains > 0) {
        drain();
        return 0;
    }
    if (!os::exists(segment.thread)) {
        os::step(kernel_, runner_.engine(), *this);
        return 0;
    }
    std::vector<VirtAddr> stops;
    bool may_have_new_code = true;
    while (is_ready(kernel_, segment.thread) && os::steps_taken(kernel_) < last_step && !should_stop_()) {
        observer_.running = process_of(kernel_, segment.thread);
        if (segment.offset && may_have_new_code) stops = addresses_of(*segment.offset);
        const os::StepResult result = os::step(kernel_, runner_.engine(stops), *this);
        if (!result.is_taken()) break;
        const bool ran_instructions = result.step.kind == NextStep::Kind::Instruction;
        if (ran_instructions) observer_.on_pause();
        may_have_new_code = !ran_instructions;
        if (stops.empty() || (ran_instructions && result.retired == 0)) continue;

        // Between a system call's instruction and its work there is nowhere to stop.
        const NextStep next = os::next_step_of(kernel_, segment.thread);
        if (next.kind == NextStep::Kind::None || next.begins_system_call()) continue;
        const VirtAddr rip = registers_of(kernel_, segment.thread).rip;
        if (std::ranges::count(stops, rip) > 0 && ++arrivals_ == segment.count) break;
    }
    return arrivals_;
}

bool Follower::wait_for_a_thread(const Segment& next) {
    if (next.delay > 0) return false;
    const u64 before = os::steps_taken(kernel_);
    while (ready_threads(kernel_).empty() && os::can_clock_step(kernel_) && !should_stop_()) {
        follow({});
    }
    return os::steps_taken(kernel_) != before;
}

u16 checksum_of(const Printed& printed, const Kernel& kernel) {
    return static_cast<u16>(digest_of(printed.digest(), last_pid(kernel), thread_count(kernel)));
}

}  // namespace cutaway::explore
