#include "explore/mover.h"

#include <utility>

#include "base/lists.h"
#include "explore/access_tracker.h"
#include "explore/early_calls.h"
#include "explore/handler_tracker.h"
#include "explore/outliner.h"
#include "explore/spin_detector.h"
#include "explore/store_order.h"
#include "explore/twins.h"
#include "inspect/start_up.h"
#include "program/binary.h"

namespace cutaway::explore {
namespace {

bool is_crash_signal(int signal) {
    return signal == SIGABRT || os::has(os::fault_signals, os::signal_bit(signal));
}

// Whether there is, or has been, more than one thing that could happen next.
bool has_choices(const Kernel& kernel) {
    return last_pid(kernel) != first_pid || ready_threads(kernel).empty() || os::has_timers(kernel);
}

// One move. As the kernel's policy it decides where the move ends, and as its observer it passes on what happens.
class MoveInProgress : public os::StepPolicy, public Observer {
public:
    MoveInProgress(Runner& runner, const std::function<bool()>& should_stop, AccessLog& log, State& state, Move move,
                   const Knowledge& knowledge)
        : runner_(runner), should_stop_(should_stop), log_(log), state_(state), move_(move), knowledge_(knowledge) {
        followers_.push_back(&outliner_);
    }

    Effects make();

    std::optional<os::Choice> choose() const override {
        os::Choice choice = move_;
        choice.holds = move_.holds && length() == 0;
        return choice;
    }
    u64 allow(const NextStep& next) override;

    // A fault may end the process, so it gets a move of its own.
    bool allows_fault() override { return is_first_step(); }

    CpuInterests interests() const override {
        CpuInterests interests = {.instructions = handlers_.is_in_handler()};
        if (accesses_.is_tracking()) interests.rewriters = {&runner_.probe()};
        return interests;
    }
    CodeOrigin origin_of(VirtAddr page) const override { return code_origin(kernel_, process_, page); }

    void on_instruction(VirtAddr address, unsigned length) override { fall_through_ = address + length; }
    void on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) override {
        const bool writes = access == Access::Write;
        if (process == process_ && accesses_.is_tracking())
            accesses_.record(address, size, {.reads = !writes, .writes = writes, .is_kernels = true});
    }

    void on_signal(const SignalEvent& event) override;
    void on_signal_return(Pid /*thread*/) override { handlers_.leave(accesses_.shares_memory()); }
    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override;
    void on_thread_exit(Pid process, Pid thread) override;
    void on_exit(Pid process, ExitStatus status) override;
    void on_unmap(const MappingEvent& unmapped) override {
        forget_stacks(unmapped.process, unmapped.start, unmapped.start + unmapped.size);
    }
    void on_missing_system_call(const SystemCallEvent& /*call*/) override { report(Incident::Kind::Unsupported); }

private:
    void drain();
    void begin();
    bool allow_call(const NextStep& next);
    u64 allow_instructions(const NextStep& next);
    bool should_give_way();

    // These three say whether the move goes on.
    bool after_step(const os::StepResult& result);
    bool after_call();
    bool after_instructions(const os::StepResult& result);
    void finish();
    void finish_store_order();

    // The first step of a move that starts at a choice is the one that the search has chosen.
    bool is_first_step(u64 steps_so_far = 0) const { return outline_.had_choice && length() == steps_so_far; }
    u64 length() const { return os::steps_taken(kernel_) - start_; }
    VirtAddr rip() const { return registers_of(kernel_, move_.thread).rip; }

    void find_sharing();
    bool is_at_choice_point();
    void note_jump_in_handler();
    void report(Incident::Kind kind, int signal = 0);
    void forget_stacks(Pid process, VirtAddr start = {}, VirtAddr end = user_space_end);

    Runner& runner_;
    const std::function<bool()>& should_stop_;
    AccessLog& log_;
    State& state_;
    const Move move_;
    const Knowledge& knowledge_;
    Kernel& kernel_ = state_.machine.kernel();
    const Pid process_ = os::exists(move_.thread) ? process_of(kernel_, move_.thread) : Pid{};
    const u64 start_ = os::steps_taken(kernel_);

    std::vector<VirtAddr> breakpoints_;
    Engine* engine_ = nullptr;  // it depends on whether accesses are being logged

    Effects effects_;
    ThreadNotes notes_;
    AccessTracker accesses_{kernel_, process_, log_, knowledge_};
    ConflictFinder conflicts_{move_.thread, knowledge_, effects_};
    HandlerTracker handlers_{kernel_, move_.thread, notes_.handlers, log_, conflicts_};
    SpinDetector spin_;

    FinishedMove outline_ = {move_.thread, process_};
    Outliner outliner_{kernel_, runner_.host(), knowledge_, outline_};
    bool began_with_fence_ = false;
    bool has_entered_kernel_ = false;
    bool has_forked_ = false;
    bool is_in_local_wait_ = false;
    u8 long_runs_before_ = 0;
    u64 length_at_last_sample_ = 0;
    VirtAddr fall_through_;  // of the last instruction
};

Effects MoveInProgress::make() {
    const os::Attachment attachment(kernel_, runner_.host(), *this);
    if (!os::exists(move_.thread)) {
        os::step(kernel_, runner_.engine(), *this);
        if (os::exists(move_.drains)) drain();
        if (!knowledge_.clock_waits) note_disturbances(state_, outline_.disturbed, effects_.learned);
        return std::move(effects_);
    }
    begin();
    for (bool goes_on = true; goes_on;) {
        goes_on = after_step(os::step(kernel_, *engine_, *this));
    }
    finish();
    return std::move(effects_);
}

// No other thread can tell when a store drains unless it is contended, so the others go with the one before them.
void MoveInProgress::drain() {
    while (!buffered_stores(kernel_, move_.drains).empty() &&
           !knowledge_.is_site(buffered_stores(kernel_, move_.drains).front().site)) {
        os::step(kernel_, runner_.engine(), *this);
    }
}

void MoveInProgress::begin() {
    breakpoints_ = knowledge_.library.entry_points();
    extend(breakpoints_, knowledge_.sites);
    notes_ = std::move(state_.notes[move_.thread]);
    state_.notes.erase(move_.thread);
    outline_.had_choice = std::exchange(notes_.is_at_choice, true);
    long_runs_before_ = std::exchange(notes_.long_runs, 0);
    notes_.gives_way = false;
    if (outline_.had_choice) {
        accesses_.begin_library_call(rip());
        const std::optional<LibraryCall> call = knowledge_.library.coming_call(kernel_, runner_.host(), move_.thread);
        outline_.call = call;
        if (call) {
            outline_.is_early = can_be_early(state_, knowledge_, runner_.host(), move_.thread, *call);
        } else {
            const auto use = os::coming_stream_use(kernel_, runner_.host(), move_.thread, knowledge_.about(process_));
            outline_.plain_use = use;
            outline_.is_early = use && can_be_early(state_, knowledge_, move_.thread, *use);
        }
        began_with_fence_ =
            call || (knowledge_.memory_model == MemoryModel::TotalStoreOrder && os::is_at_fence(kernel_, move_.thread));

        effects_.learned.watches_all_calls =
            call && disturbs_waiters(state_, knowledge_, runner_.host(), move_.thread, *call);
    }
    find_sharing();
}

// A thread that has ended early could as well be alive still, and so the memory counts as shared with it.
void MoveInProgress::find_sharing() {
    os::Sharing sharing = os::sharing_of(kernel_, move_.thread, knowledge_.about(process_));
    sharing.shares_all |= (outline_.is_early && outline_.call) || has_early_library_call(state_, process_);
    accesses_.find_sharing(std::move(sharing), handlers_.is_in_handler());
    engine_ = accesses_.is_tracking() ? &runner_.probed_engine(breakpoints_) : &runner_.engine(breakpoints_);
    if (accesses_.is_tracking()) runner_.probe().report_to(accesses_, *engine_);
}

u64 MoveInProgress::allow(const NextStep& next) {
    switch (next.kind) {
    case NextStep::Kind::Instruction: return allow_instructions(next);
    case NextStep::Kind::SystemCall: return allow_call(next) ? 1 : 0;
    case NextStep::Kind::Signal:
        if (!is_first_step()) return 0;
        accesses_.begin_step(os::steps_taken(kernel_), rip(), true);
        has_entered_kernel_ = true;
        return 1;
    default: return 1;
    }
}

bool MoveInProgress::allow_call(const NextStep& next) {
    const os::CallEffects call = os::effects_of_call(kernel_, move_.thread, knowledge_.about(process_));

    // A call's first try comes one step after its instruction.
    const bool is_first = is_first_step(next.is_retry ? 0 : 1);
    const bool is_within_call = accesses_.stays_in_library_call(call.site);
    const bool is_in_early_function = outline_.is_early && outline_.call;
    const bool is_chosen = is_first || (is_within_call && (call.is_part_of_library_call || is_in_early_function));

    // Once a thread is about to use a descriptor that is not open, it matters which numbers descriptors get.
    const os::StreamEffects streams =
        call.is_local ? os::StreamEffects()
                      : os::stream_effects_of_call(kernel_, move_.thread, knowledge_.about(process_));
    effects_.learned.watches_all_streams |= streams.has_bad_descriptor;
    if (!is_chosen && (!call.is_local || knowledge_.is_site(call.site))) return false;

    if (is_first && !state_.kept.empty())
        outline_.began_in_futex = os::name_of_coming_call(kernel_, runner_.host(), move_.thread) == "futex";
    has_entered_kernel_ = true;
    is_in_local_wait_ = call.is_local_wait && !knowledge_.is_site(call.site);

    accesses_.begin_step(os::steps_taken(kernel_), call.site, is_chosen);
    if (call.watches_processes && !knowledge_.watches_processes) effects_.learned.watches_processes = true;
    outliner_.note_call(call, streams);
    effects_.learned.watches_threads |= call.watches_threads;
    notes_.gives_way = call.yields;
    return true;
}

// The engine has a breakpoint at each known site, so a burst of instructions never runs past one.
u64 MoveInProgress::allow_instructions(const NextStep& next) {
    constexpr u64 shortest_burst = 1 << 10;
    constexpr u64 longest_burst = 1 << 16;
    const bool is_chosen = is_first_step();
    if (!is_chosen && (is_at_choice_point() || should_give_way())) return 0;

    const u64 most = runner_.setup().max_instructions;
    const u64 retired = state_.machine.hardware().instructions;
    if (retired >= most) {
        effects_.cut = Effects::Cut::Instructions;
        return 0;
    }
    if (!next.is_retry) outliner_.note_instruction(rip());
    accesses_.begin_step(os::steps_taken(kernel_), rip(), is_chosen);
    if ((is_chosen && accesses_.is_tracking()) || handlers_.is_in_handler()) return 1;
    return std::min(std::clamp(length(), shortest_burst, longest_burst), most - retired);
}

// A fence would make the thread's buffered stores visible, and the moment of that is the search's to choose.
bool MoveInProgress::is_at_choice_point() {
    if (os::must_drain_first(kernel_, move_.thread)) return true;
    if (accesses_.stays_in_library_call(rip())) return false;
    if (accesses_.can_race() && knowledge_.is_site(rip())) return true;
    return accesses_.shares_memory() && knowledge_.library.has_entry_point(kernel_, process_, rip());
}

// Each long run in a row may be four times as long as the last. So a long sum makes few states, and a thread that
// counts while it waits still lets the others in.
bool MoveInProgress::should_give_way() {
    constexpr u64 steps_between_samples = 256;
    constexpr u64 first_long_run = 1 << 18;
    constexpr u8 most_long_runs = 16;
    constexpr size_t most_accesses = 1 << 15;
    if (length() - length_at_last_sample_ < steps_between_samples) return false;
    length_at_last_sample_ = length();
    if (should_stop_()) {
        effects_.cut = Effects::Cut::Stopped;
        return true;
    }
    const bool is_long = length() >= first_long_run << (2 * long_runs_before_);
    if (is_long) notes_.long_runs = std::min<u8>(long_runs_before_ + 1, most_long_runs);
    notes_.gives_way =
        is_long || log_.size() >= most_accesses || spin_.has_repeated(kernel_, runner_.host(), move_.thread);
    return notes_.gives_way;
}

bool MoveInProgress::after_step(const os::StepResult& result) {
    if (!result.is_taken() && !result.has_faulted()) return false;
    if (result.step.kind == NextStep::Kind::SystemCall) return after_call();
    if (!has_thread(kernel_, move_.thread)) return false;
    if (result.step.kind == NextStep::Kind::Instruction) return after_instructions(result);
    find_sharing();
    return true;
}

bool MoveInProgress::after_call() {
    const bool ends_prefix = !state_.is_past_prefix && has_choices(kernel_);
    state_.is_past_prefix |= ends_prefix;
    if (!is_ready(kernel_, move_.thread)) {
        notes_.is_at_choice = !is_in_local_wait_;
        return false;
    }
    find_sharing();
    if (ends_prefix || has_forked_) notes_.is_at_choice = false;
    return notes_.is_at_choice && !notes_.gives_way;
}

bool MoveInProgress::after_instructions(const os::StepResult& result) {
    if (handlers_.is_in_handler()) {
        if (result.retired > 0 && rip() != fall_through_) note_jump_in_handler();
        if (handlers_.notice_longjmp()) find_sharing();
    }
    if (!result.is_taken() || result.reason != StopReason::Unsupported) return result.is_taken();
    accesses_.begin_step(os::steps_taken(kernel_), rip(), false);
    report(Incident::Kind::Unsupported);
    effects_.cut = Effects::Cut::Unsupported;
    return false;
}

void MoveInProgress::finish() {
    outline_.footprint = log_.take();
    outline_.before = std::exchange(notes_.footprint, outline_.footprint);
    update_kept_footprints(state_, outline_, conflicts_, effects_.learned);
    update_twins(state_, outline_, knowledge_, effects_.learned);
    for (const Pid thread : outline_.started) {
        add_twin(state_, knowledge_, runner_.host(), thread);
    }
    finish_store_order();

    // fork() copies each lock as it is at that moment.
    const bool has_company = threads_of(kernel_, process_).size() > 1 || has_early_library_call(state_, process_);
    effects_.learned.watches_all_calls |= (has_forked_ && has_company) || is_failed_join(outline_);

    std::erase_if(state_.notes, [this](const auto& row) { return !has_thread(kernel_, row.first); });
    std::erase_if(state_.retired_stacks,
                  [this](const DeadStack& stack) { return threads_of(kernel_, stack.process).empty(); });
    for (const auto& [other, notes] : state_.notes) {
        conflicts_.compare(notes.footprint, other, notes_.footprint);
    }
    for (const RunningHandler& handler : notes_.handlers) {
        conflicts_.compare(handler, notes_.footprint);
    }
    if (has_thread(kernel_, move_.thread)) state_.notes[move_.thread] = std::move(notes_);
}

void MoveInProgress::finish_store_order() {
    if (knowledge_.memory_model != MemoryModel::TotalStoreOrder) return;
    if (began_with_fence_ || !accesses_.shares_memory() || !has_thread(kernel_, move_.thread)) {
        notes_.unfenced.clear();
    } else {
        const auto origin = [this](VirtAddr site) { return origin_of(site); };
        note_store_order(notes_.unfenced, notes_.footprint, knowledge_, origin, effects_.learned);
    }
    if (has_entered_kernel_) notes_.unfenced.clear();
}

// A signal from another process can come at any time. The search first learns that processes affect one another at
// all, and in its next round which signals each may be sent.
void MoveInProgress::on_signal(const SignalEvent& event) {
    using What = SignalEvent::Kind;
    const os::SignalSet signal = os::signal_bit(event.signal);
    const bool is_known = os::has(knowledge_.signals_for(event.process), signal);
    if (event.kind == What::Handled) {
        return handlers_.enter(event.signal, is_known ? notes_.footprint.accesses() : std::vector<WordAccess>());
    }
    if (event.kind == What::Killed && is_crash_signal(event.signal)) report(Incident::Kind::Crash, event.signal);
    const bool is_to_itself =
        event.process == process_ && (event.thread == move_.thread || threads_of(kernel_, process_).size() == 1);
    if (is_to_itself || event.kind == What::Killed || event.kind == What::Stopped) return;
    if (!knowledge_.watches_processes) {
        effects_.learned.watches_processes |= event.signal != SIGCHLD;
    } else if (!is_known) {
        effects_.learned.signals[event.process] |= signal;
    }
}

void MoveInProgress::on_fork(const ForkEvent& fork) {
    has_forked_ = fork.child != fork.parent;
    const DeadStack stack = dead_stack_of(kernel_, fork.child_thread);
    forget_stacks(fork.child, stack.start, stack.end);
}

void MoveInProgress::on_exec(Pid process) {
    forget_stacks(process);
    notes_.handlers.clear();
    std::erase_if(state_.twins, [&](const Twins& twins) { return twins.process == process; });

    // The old memory is gone, but what was done to streams is not.
    std::erase_if(state_.kept,
                  [&](const KeptFootprint& kept) { return kept.process == process && kept.is_librarys(); });
    for (KeptFootprint& kept : state_.kept) {
        if (kept.process == process) kept.footprint = {};
    }
}

void MoveInProgress::on_thread_exit(Pid process, Pid thread) {
    if (thread == move_.thread && thread != process) state_.retired_stacks.push_back(dead_stack_of(kernel_, thread));
}

void MoveInProgress::on_exit(Pid process, ExitStatus status) {
    if (status.is_out_of_memory) report(Incident::Kind::Crash, SIGKILL);
    if (has_failed_to_start(kernel_, process, status)) report(Incident::Kind::FailedStart);

    // A handler that catches a crash and ends the process does not undo the crash.
    for (const RunningHandler& handler : notes_.handlers) {
        if (process == process_ && is_crash_signal(handler.signal)) report(Incident::Kind::Crash, handler.signal);
    }

    // A thread that is killed may be anywhere among its writes to shared memory, which outlives it.
    for (const Pid thread : threads_of(kernel_, process)) {
        const bool is_moving = thread == move_.thread;
        if (is_moving && status.signal == 0) continue;
        conflicts_.learn_writes(is_moving ? notes_.footprint : state_.notes[thread].footprint, is_in_shared_mapping);
    }
}

// The jump may be a call of a function that is not async-signal-safe. signal_safety.cpp decides that later.
void MoveInProgress::note_jump_in_handler() {
    const std::optional<RegionView> code = view_region_at(kernel_, process_, accesses_.site());
    if (code->vnode == 0 || is_system_path(code->path)) return;
    effects_.incidents.push_back({Incident::Kind::HandlerJump, move_.thread, accesses_.step(),
                                  notes_.handlers.back().signal, origin_of(accesses_.site()), origin_of(rip())});
}

void MoveInProgress::report(Incident::Kind kind, int signal) {
    const VirtAddr stack(kind == Incident::Kind::Crash ? registers_of(kernel_, move_.thread)[Rsp] : 0);
    effects_.incidents.push_back({kind, move_.thread, accesses_.step(), signal, origin_of(rip()), {}, stack});
}

void MoveInProgress::forget_stacks(Pid process, VirtAddr start, VirtAddr end) {
    std::erase_if(state_.retired_stacks, [&](const DeadStack& stack) {
        return stack.process == process && stack.start < end && start < stack.end;
    });
}

}  // namespace

u64 Incident::key() const {
    return digest_of(kind, signal, from.offset, to.offset, stack);
}

Effects Mover::make(State& state, Move move, const Knowledge& knowledge) {
    runner_.on_print = [&state](std::string_view bytes) { state.printed.append(bytes); };
    return MoveInProgress(runner_, should_stop_, log_, state, move, knowledge).make();
}

}  // namespace cutaway::explore
