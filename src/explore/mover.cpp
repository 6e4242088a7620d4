#include "explore/mover.h"

#include <linux/futex.h>

#include <unordered_set>

#include "base/bits.h"
#include "explore/calls.h"
#include "explore/digest.h"
#include "inspect/start_up.h"
#include "kernel/abi/abi.h"
#include "kernel/process/turns.h"
#include "kernel/run.h"
#include "program/binary.h"

namespace cutaway::explore {
namespace {

using namespace os;

constexpr u64 cell_size = 8;
constexpr unsigned owner_shift = 44;  // in a cell's number; an odd owner is a file
constexpr size_t most_touches = 1 << 15;
constexpr u64 steps_between_looks = 256;
constexpr SignalSet crash_signals = fault_signals | signal_bit(SIGABRT);

// Each long run in a row may be four times as long as the last, so that a long sum makes few states, and a thread
// that counts while it waits still lets the others in.
constexpr u64 first_long_run = 1 << 18;
constexpr u8 most_long_runs = 16;

bool has_choices(const Kernel& kernel) {
    const auto is_timer = [](const Alarm& alarm) { return alarm.kind != Alarm::Kind::Script; };
    return kernel.last_pid != first_pid || kernel.scheduler.ready.empty() ||
           std::ranges::any_of(kernel.scheduler.alarms, is_timer);
}

// By longjmp, since sigreturn is seen as it happens.
bool has_left(const RunningHandler& handler, const Thread& thread) {
    constexpr u64 popped_before_return = 16;
    const u64 top = thread.cpu[Rsp];
    const bool is_on_alternate = thread.alternate_stack.holds(top);
    if (thread.alternate_stack.holds(handler.frame.value)) return !is_on_alternate;
    return !is_on_alternate && top > handler.frame.value + popped_before_return;
}

}  // namespace

u64 Conflict::key() const {
    const u64 first = digest_of(earlier.site, earlier.writes);
    const u64 second = digest_of(later.site, later.writes);
    return signal != 0 ? digest_of(first, second) : first + second;
}

u64 Incident::key() const {
    return digest_of(kind, signal, from.offset, to.offset, stack);
}

class Mover::Making : public Observer {
public:
    Making(Mover& mover, State& state, const Knowledge& knowledge, Pid thread)
        : mover_(mover),
          state_(state),
          kernel_(state.machine.kernel()),
          knowledge_(knowledge),
          engine_(mover.rig_.engine(knowledge.sites)),
          attachment_(kernel_, mover.rig_.host(), *this),
          id_(thread) {}

    void move_clock() { step_clock(kernel_); }
    void move_thread(Pid reaps);

    Effects effects;

    CpuInterests interests() const override { return {.instructions = is_tracking_, .accesses = is_tracking_}; }
    CodeOrigin origin_of(VirtAddr page) const override { return code_origin(kernel_, process_, page); }

    void on_instruction(VirtAddr address, unsigned length) override {
        site_ = address;
        after_site_ = address + length;
        step_ = next_step_++;
        is_in_library_call_ = is_in_library_call_ && is_library_code(address);
    }
    void on_access(const DataAccess& access) override {
        const bool writes = access.access == Access::Write;
        touch(access.address, access.size, {.reads = !writes || access.modifies, .writes = writes});
    }
    void on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) override {
        if (!is_tracking_ || process != process_) return;
        touch(address, size, {.reads = access != Access::Write, .writes = access == Access::Write, .is_kernels = true});
    }

    void on_signal(const SignalEvent& event) override;
    void on_signal_return(Pid thread) override;
    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override;
    void on_thread_exit(Pid process, Pid thread) override;
    void on_exit(Pid process, ExitStatus status) override;
    void on_unmap(const MappingEvent& mapping) override;
    void on_missing_system_call(const SystemCallEvent& /*call*/) override { report(Incident::Kind::Unsupported); }

private:
    // Each says whether the move goes on.
    bool deliver(Thread& thread);
    bool call(Thread& thread);
    bool run(Thread& thread);
    bool should_give_way(const Thread& thread);

    bool is_chosen(u64 steps_so_far = 0) const { return had_choice_ && steps_taken(kernel_) - start_ == steps_so_far; }
    bool is_library_code(VirtAddr address);
    bool is_part_of_library_call(const Thread& thread) const;
    void survey(const Thread& thread);
    void touch(VirtAddr address, u64 size, Touch touch);
    void follow_handler(const Thread& thread, bool has_retired);
    void start_handler(int signal);
    void log_again(const Footprint& footprint) {
        std::ranges::for_each(footprint.touches(), [this](const Touch& touch) { mover_.touches_.add(touch); });
    }
    void compare(const Footprint& earlier, Pid thread, int signal, const Footprint& later);
    void finish();
    void learn_site(VirtAddr site);
    void learn_writes(const Footprint& footprint, const std::function<bool(const Touch&)>& matters);
    void report(Incident::Kind kind, int signal = 0);
    void forget_stacks(Pid process, VirtAddr start = {}, VirtAddr end = user_space_end);

    Mover& mover_;
    State& state_;
    Kernel& kernel_;
    const Knowledge& knowledge_;
    Engine& engine_;
    Attachment attachment_;

    Pid id_;
    Pid process_{};
    ThreadNotes notes_;
    bool had_choice_ = false;
    u8 long_runs_ = 0;
    u64 start_ = steps_taken(kernel_);
    bool has_forked_ = false;

    // Who else may touch the thread's memory.
    SpaceId space_{};
    std::vector<Region> shared_;
    bool shares_all_ = false;
    bool has_rivals_ = false;
    bool is_tracking_ = false;
    bool tracks_all_ = false;

    // Of the step that is being taken.
    VirtAddr site_;
    VirtAddr after_site_;
    u64 step_ = 0;
    u64 next_step_ = 0;
    bool is_chosen_ = false;

    // The system's libraries are taken to be sound: to other threads, a call such as sem_post happens at one instant.
    // So a chosen step in one lasts until it returns or may block. A handler, though, can land anywhere in it.
    bool is_in_library_call_ = false;
    Region library_code_;

    u64 last_look_ = start_;
    std::unordered_set<u64> looks_;
};

void Mover::Making::move_thread(Pid reaps) {
    Thread& first = kernel_.threads.at(id_);
    process_ = first.process;
    notes_ = std::move(state_.notes[id_]);
    state_.notes.erase(id_);
    had_choice_ = std::exchange(notes_.is_at_choice, true);
    long_runs_ = std::exchange(notes_.long_runs, 0);
    notes_.gives_way = false;
    put_child_first(kernel_.process_of(first), reaps);
    is_in_library_call_ = had_choice_ && is_library_code(first.cpu.rip);
    survey(first);

    for (bool goes_on = true; goes_on && is_ready(kernel_, id_);) {
        Thread& thread = kernel_.threads.at(id_);
        step_ = next_step_ = steps_taken(kernel_);
        switch (next_step(kernel_, thread)) {
        case Step::DeliverSignal: goes_on = deliver(thread); break;
        case Step::PerformSystemCall: goes_on = call(thread); break;
        case Step::RunInstructions: goes_on = run(thread); break;
        }
    }
    finish();
}

void Mover::Making::survey(const Thread& thread) {
    const Process& process = kernel_.process_of(thread);
    space_ = process.space;
    shares_all_ = process.threads.size() > 1 || (kernel_.spaces.view(space_).users > 1 && !process.holds_parent);
    shared_ = kernel_.processes.size() > 1 ? shared_regions(kernel_, process) : std::vector<Region>();
    const bool may_be_interrupted = is_interruptible(kernel_, thread, knowledge_);
    has_rivals_ = shares_all_ || !shared_.empty() || may_be_interrupted;
    tracks_all_ = shares_all_ || may_be_interrupted || !notes_.handlers.empty();
    is_tracking_ = tracks_all_ || has_rivals_;
    if (!is_tracking_ || may_be_interrupted || !notes_.handlers.empty()) is_in_library_call_ = false;
}

bool Mover::Making::is_library_code(VirtAddr address) {
    if (address >= library_code_.start && address < library_code_.end) return true;
    const Region* region = kernel_.spaces.view(kernel_.processes.at(process_).space).find(address);
    if (region == nullptr || !exists(region->file)) return false;
    const std::string& path = kernel_.files.vnodes.view(region->file).path;
    if (!is_system_path(path)) return false;
    library_code_ = *region;
    return true;
}

// Ending a thread, waking, and sleeping on a plain lock, whose sleepers can be overtaken anyway. Other sleeps are
// choices, since their order decides whom a condition variable wakes.
bool Mover::Making::is_part_of_library_call(const Thread& thread) const {
    if (!is_in_library_call_) return false;
    if (name_of_call(thread) == "exit") return kernel_.process_of(thread).threads.size() > 1;
    if (!name_of_call(thread).starts_with("futex")) return false;
    const int operation = static_cast<int>(thread.call->arguments[1]) & FUTEX_CMD_MASK;
    return operation == FUTEX_WAKE || (operation == FUTEX_WAIT && thread.call->arguments[3] == 0);
}

bool Mover::Making::deliver(Thread& thread) {
    if (!is_chosen()) return false;
    is_chosen_ = true;
    site_ = thread.cpu.rip;
    deliver_signal(kernel_, thread);
    if (kernel_.threads.contains(id_)) survey(thread);
    return true;
}

bool Mover::Making::call(Thread& thread) {
    const bool is_retry = thread.call->has_blocked;
    is_chosen_ = is_chosen(is_retry ? 0 : 1) || is_part_of_library_call(thread);
    if (!is_chosen_ && !is_unnoticed_call(kernel_, *kernel_.host, thread, knowledge_)) {
        if (!is_retry) take_back_call(kernel_, thread);
        return false;
    }
    if (!knowledge_.watches_processes && is_watching_processes(thread)) effects.learned.watches_processes = true;
    notes_.gives_way = name_of_call(thread) == "sched_yield";
    site_ = thread.cpu.rip - system_call_length;
    perform_system_call(kernel_, thread);

    const bool opens = !state_.has_opened && has_choices(kernel_);
    state_.has_opened |= opens;
    if (!is_ready(kernel_, id_)) return false;
    survey(kernel_.threads.at(id_));
    if (opens || has_forked_) notes_.is_at_choice = false;
    return notes_.is_at_choice && !notes_.gives_way;
}

bool Mover::Making::run(Thread& thread) {
    is_chosen_ = is_chosen();
    is_in_library_call_ = is_in_library_call_ && is_library_code(thread.cpu.rip);
    const bool is_at_site = has_rivals_ && !is_in_library_call_ && knowledge_.is_site(thread.cpu.rip);
    if (!is_chosen_ && (is_at_site || should_give_way(thread))) return false;
    const u64 most = mover_.rig_.setup().max_instructions;
    if (kernel_.hardware.instructions >= most) {
        effects.cut = Effects::Cut::Instructions;
        return false;
    }
    const u64 before = steps_taken(kernel_);
    const u64 stride = std::clamp<u64>(before - start_, 1 << 10, 1 << 16);
    const bool goes_singly = (is_chosen_ && is_tracking_) || !notes_.handlers.empty();
    const StopReason reason = run_instructions(
        kernel_, engine_, thread, goes_singly ? 1 : std::min(stride, most - kernel_.hardware.instructions));
    if (!kernel_.threads.contains(id_)) return false;
    if (!notes_.handlers.empty()) follow_handler(thread, steps_taken(kernel_) != before);

    // A fault may end the process, so it gets a move of its own.
    const bool has_faulted = reason >= StopReason::PageFault && has(thread.pending.set, fault_signals);
    if (has_faulted && !is_chosen()) {
        thread.pending.discard(fault_signals);
        return false;
    }
    if (reason != StopReason::Unsupported) return true;
    report(Incident::Kind::Unsupported);
    effects.cut = Effects::Cut::Unsupported;
    return false;
}

// A thread whose registers and innermost frames come round again is probably spinning. A wrong guess costs a state.
bool Mover::Making::should_give_way(const Thread& thread) {
    constexpr size_t most_looks = 4096;
    const u64 now = steps_taken(kernel_);
    if (now - last_look_ < steps_between_looks) return false;
    last_look_ = now;
    if (mover_.should_stop_()) {
        effects.cut = Effects::Cut::Stopped;
        return true;
    }
    std::array<u8, 1024> frames{};
    peek(kernel_, *kernel_.host, process_, VirtAddr(thread.cpu[Rsp] - 128), frames);
    Digest look;
    look.add(thread.cpu.rip, kernel_.scheduler.clock_readings).add_bytes(frames.data(), frames.size());
    look.add_bytes(&thread.cpu.registers, sizeof thread.cpu.registers)
        .add_bytes(&thread.cpu.xmm, sizeof thread.cpu.xmm);
    if (looks_.size() == most_looks) looks_.clear();

    const bool is_long = now - start_ >= first_long_run << (2 * long_runs_);
    if (is_long) notes_.long_runs = std::min<u8>(long_runs_ + 1, most_long_runs);
    notes_.gives_way = is_long || mover_.touches_.size() >= most_touches || !looks_.insert(look.value()).second;
    return notes_.gives_way;
}

// A cell is numbered within its address space, or, if it is shared, within its file.
void Mover::Making::touch(VirtAddr address, u64 size, Touch touch) {
    u64 owner = u64{number(space_)} * 2;
    u64 offset = address.value;
    const auto holds = [&](const Region& region) { return address >= region.start && address < region.end; };
    if (const auto region = std::ranges::find_if(shared_, holds); region != shared_.end()) {
        owner = u64{number(region->file)} * 2 + 1;
        offset = region->offset_of(address);
    } else if (!tracks_all_) {
        return;
    }
    touch.site = site_;
    touch.step = step_;
    touch.was_chosen = is_chosen_ || is_in_library_call_;
    for (u64 done = 0; done < size;) {
        const u64 first = (offset + done) % cell_size;
        const u64 count = std::min(size - done, cell_size - first);
        touch.cell = owner << owner_shift | (offset + done) / cell_size;
        touch.address = address + done;
        touch.bytes = low_mask(count) << first;
        mover_.touches_.add(touch);
        done += count;
    }
}

void Mover::Making::follow_handler(const Thread& thread, bool has_retired) {
    if (has_retired && thread.cpu.rip != after_site_) {
        const VnodeId file = kernel_.spaces.view(space_).find(site_)->file;
        if (exists(file) && !is_system_file(kernel_.files.vnodes.view(file).path)) {
            effects.incidents.push_back({Incident::Kind::HandlerJump, id_, step_, notes_.handlers.back().signal,
                                         origin_of(site_), origin_of(thread.cpu.rip)});
        }
    }
    // What it interrupted is now never finished, so it matters how far that had got.
    while (!notes_.handlers.empty() && has_left(notes_.handlers.back(), thread)) {
        const RunningHandler handler = std::move(notes_.handlers.back());
        notes_.handlers.pop_back();
        const Footprint done = mover_.touches_.take();
        compare(handler.interrupted, id_, handler.signal, done);
        log_again(done);
        const DeadStack dead = dead_stack_of(kernel_, thread);
        learn_writes(handler.interrupted,
                     [&](const Touch& touch) { return touch.address < dead.start || touch.address >= dead.end; });
        survey(thread);
    }
}

void Mover::Making::start_handler(int signal) {
    const Thread& thread = kernel_.threads.at(id_);
    const DeadStack dead = dead_stack_of(kernel_, thread);
    const Footprint frame = mover_.touches_.take();
    const VirtAddr frame_end = frame.touches().empty() ? dead.end : frame.touches().back().address + cell_size;

    // The handler's frames go where the interrupted code's returned calls had theirs.
    std::vector<Touch> interrupted;
    if (has(knowledge_.signals_for(process_), signal_bit(signal))) interrupted = notes_.footprint.touches();
    std::erase_if(interrupted, [&](const Touch& touch) {
        const bool is_dead = dead.start && touch.address >= dead.start && touch.address < frame_end;
        return is_dead || (touch.is_kernels && touch.was_chosen);
    });
    notes_.handlers.push_back({signal, VirtAddr(thread.cpu[Rsp]), Footprint(std::move(interrupted))});
}

void Mover::Making::on_signal(const SignalEvent& event) {
    using Kind = SignalEvent::Kind;
    const SignalSet signal = signal_bit(event.signal);
    if (event.kind == Kind::Handled) return start_handler(event.signal);
    if (event.kind == Kind::Killed && has(crash_signals, signal)) {
        report(Incident::Kind::Crash, event.signal);
    }
    const bool is_to_itself =
        event.process == process_ && (event.thread == id_ || kernel_.processes.at(process_).threads.size() == 1);
    if (is_to_itself || event.kind == Kind::Killed || event.kind == Kind::Stopped) return;
    if (!knowledge_.watches_processes) {
        effects.learned.watches_processes |= event.signal != SIGCHLD;
    } else if (!has(knowledge_.signals_for(event.process), signal)) {
        effects.learned.signals[event.process] |= signal;
    }
}

// Another handler may start at the same place.
void Mover::Making::on_signal_return(Pid /*thread*/) {
    if (notes_.handlers.empty()) return;
    if (!shares_all_ && shared_.empty()) log_again(notes_.handlers.back().interrupted);
    notes_.handlers.pop_back();
}

void Mover::Making::on_fork(const ForkEvent& fork) {
    has_forked_ = fork.child != fork.parent;
    const DeadStack stack = dead_stack_of(kernel_, kernel_.threads.at(fork.child_thread));
    forget_stacks(fork.child, stack.start, stack.end);
}

void Mover::Making::on_exec(Pid process) {
    forget_stacks(process);
    notes_.handlers.clear();
}

void Mover::Making::on_thread_exit(Pid process, Pid thread) {
    if (thread != id_ || thread == process) return;
    state_.retired_stacks.push_back(dead_stack_of(kernel_, kernel_.threads.at(thread)));
}

// A process that is killed may be anywhere in what it was doing to shared memory.
void Mover::Making::on_exit(Pid process, ExitStatus status) {
    if (status.is_out_of_memory) report(Incident::Kind::Crash, SIGKILL);
    if (has_failed_to_start(kernel_, process, status)) report(Incident::Kind::FailedStart);
    // A handler that catches a crash and ends the process does not undo the crash.
    for (const RunningHandler& handler : notes_.handlers) {
        if (process == process_ && has(crash_signals, signal_bit(handler.signal)))
            report(Incident::Kind::Crash, handler.signal);
    }
    const auto is_shared = [](const Touch& touch) { return bit(touch.cell, owner_shift); };
    for (const Pid thread : kernel_.processes.at(process).threads) {
        if (thread != id_ || status.signal != 0) {
            learn_writes(thread == id_ ? notes_.footprint : state_.notes[thread].footprint, is_shared);
        }
    }
}

void Mover::Making::on_unmap(const MappingEvent& mapping) {
    forget_stacks(mapping.process, mapping.start, mapping.start + mapping.size);
}

void Mover::Making::forget_stacks(Pid process, VirtAddr start, VirtAddr end) {
    std::erase_if(state_.retired_stacks, [&](const DeadStack& stack) {
        return stack.process == process && stack.start < end && start < stack.end;
    });
}

void Mover::Making::report(Incident::Kind kind, int signal) {
    const CpuState& cpu = kernel_.threads.at(id_).cpu;
    const VirtAddr stack(kind == Incident::Kind::Crash ? cpu[Rsp] : 0);
    effects.incidents.push_back({kind, id_, step_, signal, origin_of(cpu.rip), {}, stack});
}

void Mover::Making::learn_site(VirtAddr site) {
    if (!knowledge_.is_site(site)) effects.learned.add_site(site);
}

void Mover::Making::learn_writes(const Footprint& footprint, const std::function<bool(const Touch&)>& matters) {
    for (const Touch& touch : footprint.touches()) {
        if (touch.writes && !touch.was_chosen && matters(touch)) learn_site(touch.site);
    }
}

void Mover::Making::compare(const Footprint& earlier, Pid thread, int signal, const Footprint& later) {
    std::unordered_set<u64> seen;
    earlier.for_each_conflict(later, [&](const Touch& first, const Touch& second) {
        // Then the second thread may have got here only by seeing the first access. If not, the other order shows it.
        if (signal == 0 && first.was_chosen && !second.was_chosen) return;
        if (!first.was_chosen) learn_site(first.site);
        if (!second.was_chosen && signal == 0) learn_site(second.site);
        const Conflict conflict = {thread, first, id_, second, signal};
        if (seen.insert(conflict.key()).second) effects.conflicts.push_back(conflict);
    });
}

void Mover::Making::finish() {
    notes_.footprint = mover_.touches_.take();
    std::erase_if(state_.notes, [this](const auto& row) { return !kernel_.threads.contains(row.first); });
    std::erase_if(state_.retired_stacks, [this](const DeadStack& stack) {
        const auto process = kernel_.processes.find(stack.process);
        return process == kernel_.processes.end() || process->second.exit;
    });
    for (const auto& [other, notes] : state_.notes) {
        compare(notes.footprint, other, 0, notes_.footprint);
    }
    for (const RunningHandler& handler : notes_.handlers) {
        compare(handler.interrupted, id_, handler.signal, notes_.footprint);
    }
    if (kernel_.threads.contains(id_)) state_.notes[id_] = std::move(notes_);
}

Effects Mover::make(State& state, Move move, const Knowledge& knowledge) {
    rig_.on_print = [&state](std::string_view bytes) { state.printed.append(bytes); };
    Making making(*this, state, knowledge, move.thread);
    if (exists(move.thread)) {
        making.move_thread(move.reaps);
    } else {
        making.move_clock();
    }
    return std::move(making.effects);
}

}  // namespace cutaway::explore
