#include "history/lookout.h"

#include <algorithm>

#include "kernel/kernel.h"

namespace cutaway {
namespace {

using Kind = NextStep::Kind;

const os::Thread* find_thread(const Kernel& kernel, Pid id) {
    const auto found = kernel.threads.find(id);
    return found != kernel.threads.end() ? &found->second : nullptr;
}

os::SpaceId space_of(const Kernel& kernel, Pid process) {
    const auto found = kernel.processes.find(process);
    return found != kernel.processes.end() ? found->second.space : os::SpaceId{};
}

// Where a process has the watched bytes, if it has them at all.
std::optional<VirtAddr> address_in(const Kernel& kernel, Pid process, const Watch& watch) {
    if (process == watch.process) return watch.start;
    const os::SpaceId owner = space_of(kernel, watch.process);
    const os::SpaceId space = space_of(kernel, process);
    if (!os::exists(owner) || !os::exists(space)) return std::nullopt;
    if (owner == space) return watch.start;

    const os::Region* watched = kernel.spaces.view(owner).find(watch.start);
    if (watched == nullptr || !watched->is_shared) return std::nullopt;
    const u64 offset = watched->offset_of(watch.start);
    for (const auto& [start, region] : kernel.spaces.view(space).regions) {
        const bool holds_it =
            region.is_shared && region.file == watched->file && offset - region.offset < region.size();
        if (holds_it) return start + (offset - region.offset);
    }
    return std::nullopt;
}

}  // namespace

Engine& WatchingEngine::with_breakpoints(const std::vector<Breakpoint>& breakpoints) {
    if (!engine_) engine_.emplace(options_);
    std::vector<VirtAddr> addresses(breakpoints.size());
    std::ranges::transform(breakpoints, addresses.begin(), &Breakpoint::address);
    engine_->set_breakpoints(this, std::move(addresses));
    return *engine_;
}

void WatchingEngine::watch(const std::vector<Watchpoint>& watchpoints) {
    if (watchpoints == watchpoints_) return;
    watchpoints_ = watchpoints;
    engine_->set_watchpoints(watchpoints);
}

Lookout::Lookout(Player& player, WatchingEngine& watching, const Stops& stops, Direction direction)
    : player_(player),
      stops_(stops),
      is_forwards_(direction == Direction::Forwards),
      watching_(watching),
      breakpoints_(stops.breakpoints) {
    std::ranges::sort(breakpoints_);
    if (!breakpoints_.empty() || !stops.watchpoints.empty()) engine_ = &watching.with_breakpoints(breakpoints_);
}

bool Lookout::has_breakpoint(Pid process, VirtAddr address) const {
    return std::ranges::binary_search(breakpoints_, Breakpoint{process, address}) ||
           std::ranges::binary_search(breakpoints_, Breakpoint{{}, address});
}

void Lookout::aim_at(Pid process) {
    watchpoints_.clear();
    for (const Watch& watch : stops_.watchpoints) {
        if (const std::optional<VirtAddr> start = address_in(player_.machine().kernel(), process, watch)) {
            watchpoints_.push_back({*start, watch.size, watch.reads, watch.writes});
        }
    }
    watching_.watch(watchpoints_);
}

void Lookout::note_access(Pid process, VirtAddr address, u64 size, bool reads, bool writes) {
    for (const Watch& watch : stops_.watchpoints) {
        if (!(reads && watch.reads) && !(writes && watch.writes)) continue;
        const std::optional<VirtAddr> start = address_in(player_.machine().kernel(), process, watch);
        if (start && (address - *start < watch.size || *start - address < size)) touched_ = watch;
    }
}

void Lookout::on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) {
    note_access(process, address, size, access == Access::Read, access == Access::Write);
}

std::optional<Sighting> Lookout::look() {
    const NextStep& next = player_.next_step();
    Arrival arrival{.process = next.process, .thread = next.thread, .signal = next.signal};
    if (next.kind == Kind::Signal && os::has(stops_.signals, os::signal_bit(next.signal))) {
        arrival.cause = StopCause::Signal;
    } else if (next.kind == Kind::SystemCall && stops_.system_calls) {
        if (player_.machine().kernel().threads.at(next.thread).call->has_blocked) return std::nullopt;
        arrival.cause = StopCause::SystemCall;
    } else if (next.kind == Kind::Instruction && !stops_.breakpoints.empty()) {
        // An instruction that is tried again after a page fault has met its breakpoint already.
        const os::Thread& thread = player_.machine().kernel().threads.at(next.thread);
        if (thread.faults_in_a_row > 0) return std::nullopt;
        if (!has_breakpoint(next.process, thread.cpu.rip)) return std::nullopt;
        arrival.cause = StopCause::Breakpoint;
    } else {
        return std::nullopt;
    }
    return accepts(arrival) ? std::optional(Sighting{player_.now(), arrival}) : std::nullopt;
}

std::optional<Sighting> Lookout::find_event(const Stride& stride) const {
    for (size_t index = stride.first_event; index < player_.event_count(); index++) {
        const Event& event = player_.log().events()[index];
        Arrival arrival{.cause = StopCause::Event, .process = event.process, .thread = event.thread, .event = index};
        const ForkEvent* fork = event.as<ForkEvent>();
        if (!is_forwards_ && fork != nullptr && fork->child_thread == stops_.steps_thread) {
            return Sighting{player_.now(), {.cause = StopCause::Start}};
        }
        if (stops_.events && stops_.events(event)) return Sighting{beside_last_step(), arrival};
    }
    return std::nullopt;
}

std::optional<Sighting> Lookout::find_step(const Stride& stride, const CpuState& before) const {
    if (!os::exists(stops_.steps_thread)) return std::nullopt;
    const Arrival arrival{.cause = StopCause::Stepped, .process = stride.step.process, .thread = stops_.steps_thread};
    const bool is_its_stride = stride.step.thread == stops_.steps_thread;
    if (!is_forwards_) {
        if (!is_its_stride || stride.retired == 0) return std::nullopt;
        return Sighting{stride.start + stride.retired - 1, arrival};
    }
    if (const os::Thread* thread = find_thread(player_.machine().kernel(), stops_.steps_thread)) {
        if (!is_its_stride || thread->call) return std::nullopt;
        const bool has_moved = stride.retired > 0 || stride.step.kind == Kind::SystemCall || thread->cpu != before;
        if (!has_moved) return std::nullopt;
    }
    return Sighting{player_.now(), arrival};
}

bool Lookout::hits_registers(const Stride& stride, const CpuState& before) const {
    if (!os::exists(stride.step.thread) || stride.step.thread != stops_.registers.thread) return false;
    const os::Thread* thread = find_thread(player_.machine().kernel(), stride.step.thread);
    if (thread == nullptr) return false;
    const bool is_done = stride.step.kind == Kind::Instruction ? stride.retired > 0 : !thread->call;
    return is_done && stops_.registers.is_hit(stride.step.kind, before, thread->cpu);
}

std::optional<Sighting> Lookout::advance(Moment limit) {
    const Pid thread = player_.next_step().thread;
    CpuState before;
    if (os::exists(thread) && (thread == stops_.registers.thread || (is_forwards_ && thread == stops_.steps_thread))) {
        before = player_.machine().kernel().threads.at(thread).cpu;
        limit = player_.now() + 1;
    }
    const bool is_watched = engine_ != nullptr && player_.next_step().kind == Kind::Instruction;
    if (is_watched) aim_at(player_.next_step().process);

    touched_.reset();
    const Stride stride = player_.advance(limit, engine_);
    if (stride.obstacle) return Sighting{player_.now(), {.cause = *stride.obstacle}};
    if (is_watched) {
        for (const DataAccess& access : engine_->watched_accesses()) {
            const bool writes = access.access == Access::Write;
            note_access(stride.step.process, access.address, access.size, !writes || access.modifies, writes);
        }
    }
    if (touched_ || hits_registers(stride, before)) {
        const Arrival arrival{.cause = StopCause::Watchpoint,
                              .process = stride.step.process,
                              .thread = thread,
                              .watchpoint = touched_.value_or(Watch{})};
        if (accepts(arrival)) return Sighting{beside_last_step(), arrival};
    }
    if (const std::optional<Sighting> event = find_event(stride)) return event;
    return find_step(stride, before);
}

}  // namespace cutaway
