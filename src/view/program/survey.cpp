#include "view/program/survey.h"

#include "base/lists.h"
#include "base/messages.h"
#include "inspect/arguments.h"
#include "lenses/faults/explanations.h"

namespace cutaway::view {
namespace {

constexpr size_t most_samples = 512;
constexpr size_t most_copied_pages = 200'000;

bool leads_to_main(std::string_view linker_name) {
    return linker_name == "main" || linker_name == "__libc_start_main";
}

bool ends_survey(StopCause cause) {
    using enum StopCause;
    return contains(std::array{Start, Ended, BlockedForGood, NeedsInput, InstructionLimit, Full}, cause);
}

std::string describe(const SignalEvent& signal) {
    const std::string name = signal_name(signal.signal);
    switch (signal.kind) {
    case SignalEvent::Kind::Sent: return tr("{} is now pending", name);
    case SignalEvent::Kind::Merged: return tr("{} is lost, as one was pending already", name);
    case SignalEvent::Kind::Ignored: return tr("{} is ignored", name);
    case SignalEvent::Kind::Handled: return tr("{} runs its handler", name);
    case SignalEvent::Kind::Stopped: return tr("{} stops the process", name);
    case SignalEvent::Kind::Continued: return tr("{} continues the process", name);
    case SignalEvent::Kind::Killed: break;
    }
    return tr("{} kills the process", name);
}

}  // namespace

Survey::Survey(History& history, Inspector& inspector)
    : history_(history), inspector_(inspector), start_up_hooks_(inspector, leads_to_main) {
    history.add_lens(*this);
    heap_.start_empty(first_pid, 0);
    notes_.lanes[first_pid] = {first_pid};
    note(Happening::Kind::Exec, first_pid, tr("starts {}", view_process(inspector.kernel(), first_pid).name));
    take_sample();
}

StopCause Survey::advance(const ShouldPause& should_pause) {
    history_.seek(history_.frontier());
    Stops stops;
    stops.accepts = [this](const Arrival& arrival) { return at_breakpoint(arrival.thread); };
    stops.events = [this](const Event& /*event*/) {
        return !with_new_code_.empty() || faults_.diagnostics().size() > findings_taken_;
    };
    while (true) {
        for (const Pid process : std::exchange(with_new_code_, {})) {
            if (!std::ranges::binary_search(process_ids(inspector_.kernel()), process)) continue;
            allocations_.hooks().search(process);
            if (!notes_.main) start_up_hooks_.search(process);
        }
        stops.breakpoints.clear();
        std::set<VirtAddr> addresses = start_up_hooks_.addresses();
        addresses.insert(allocations_.hooks().addresses().begin(), allocations_.hooks().addresses().end());
        for (const VirtAddr address : addresses) {
            if (heap_.full_since() == end_of_time) stops.breakpoints.push_back({.address = address});
        }
        stops.bound = notes_.samples.back().at + sample_period_;

        is_running_ = true;
        const StopCause cause = history_.run(Direction::Forwards, stops, should_pause).cause;
        is_running_ = false;

        take_events();
        take_findings(cause);
        if (history_.now() >= *stops.bound || ends_survey(cause)) take_sample();
        if (cause == StopCause::Paused || ends_survey(cause)) return cause;
        if (should_pause()) return StopCause::Paused;
    }
}

// A stripped program has no name for main, but the C library is told where it is.
bool Survey::arrives_at_main(const ThreadView& thread) {
    const Symbol* function = start_up_hooks_.function_entered_by(thread);
    if (function == nullptr) return thread.registers.rip == main_;
    if (function->linker_name == "main") return true;
    main_ = VirtAddr(read_argument(inspector_, thread, 0));
    start_up_hooks_.add_address(*main_);
    return false;
}

// Says whether the history must stop, because the breakpoints or the time of the next sample have changed.
bool Survey::at_breakpoint(Pid id) {
    const ThreadView thread = view_thread(inspector_.kernel(), id);
    const Moment now = history_.now();
    if (const auto allocation = allocations_.finish_call(thread)) heap_.record(thread.process, *allocation, now);
    if (const auto release = allocations_.begin_call(thread)) heap_.record(thread.process, *release, now + 1);
    if (!notes_.main && arrives_at_main(thread)) {
        notes_.main = now;
        notes_.samples.clear();
        sample_period_ = 32;
        take_sample();
        return true;
    }
    return allocations_.hooks().take_change() || start_up_hooks_.take_change();
}

void Survey::take_events() {
    for (; events_taken_ < history_.events().size(); events_taken_++) {
        const Event& event = history_.events()[events_taken_];
        if (const auto* output = event.as<Event::Output>()) {
            notes_.printed.push_back({event.moment, event.thread, *output});
        }
        const auto* fault = event.as<PageFaultEvent>();
        if (fault && fault->kind == PageFaultKind::CopyOnWrite && notes_.copied_pages.size() < most_copied_pages) {
            notes_.copied_pages.try_emplace({event.process, fault->address.page_start()}, event.moment);
        }
    }
}

// However long the run grows, its samples stay few and evenly spread.
void Survey::take_sample() {
    std::vector<CacheSample>& samples = notes_.samples;
    if (!samples.empty() && samples.back().at == history_.now()) return;
    if (samples.size() == most_samples) {
        for (size_t index = 0; index < most_samples / 2; index++) {
            samples[index] = samples[2 * index];
        }
        samples.resize(most_samples / 2);
        sample_period_ *= 2;
    }
    const CacheStatistics totals = inspector_.hardware().statistics(L1d);
    samples.push_back({history_.now(), totals.accesses, totals.misses});
}

void Survey::take_findings(StopCause cause) {
    for (; findings_taken_ < faults_.diagnostics().size(); findings_taken_++) {
        notes_.findings.push_back({history_.now() - 1, faults_.diagnostics()[findings_taken_]});
    }
    if (cause != StopCause::BlockedForGood) return;
    for (Diagnostic& hang : explain_hang(inspector_)) {
        notes_.findings.push_back({history_.now(), std::move(hang)});
    }
}

void Survey::note(Happening::Kind kind, Pid thread, std::string text, Pid other) {
    if (notes_.happenings.size() == Notes::most_happenings) return;
    notes_.happenings.push_back({history_.now(), kind, thread, other, std::move(text)});
}

// The dynamic loader makes dozens of calls before every program, which would bury the program's own.
bool Survey::is_loaders(const SystemCallEvent& call) const {
    const VirtAddr address = view_thread(inspector_.kernel(), call.thread).registers.rip;
    const u64 file = code_origin(inspector_.kernel(), call.process, address).file;
    return file != 0 && is_dynamic_loader(code_file_path(inspector_.kernel(), file));
}

void Survey::on_system_call(const SystemCallEvent& call) {
    if (!is_running_ || notes_.happenings.size() == Notes::most_happenings || is_loaders(call)) return;
    const ShownCall shown(inspector_, call, "…");
    pending_calls_.insert_or_assign(call.thread, PendingSystemCall{shown, notes_.happenings.size()});
    note(Happening::Kind::Call, call.thread, shown.text());
}

// A call that ends in the step that made it has one row. One that waited has another when it ends.
void Survey::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    if (!is_running_ || !pending_calls_.contains(call.thread)) return;
    PendingSystemCall open = pending_calls_.extract(call.thread).mapped();
    Happening& row = notes_.happenings[open.row];
    const std::string text = open.shown.finish(inspector_, call, result);
    if (row.at == history_.now()) {
        row.text = text;
    } else {
        row.text = tr("{} waits", row.text);
        note(Happening::Kind::Call, call.thread, text);
    }
}

void Survey::on_missing_system_call(const SystemCallEvent& call) {
    if (is_running_) faults_.on_missing_system_call(call);
}

void Survey::on_fault(const FaultEvent& fault) {
    if (is_running_) faults_.on_fault(fault);
}

void Survey::on_map(const MappingEvent& mapping) {
    if (!is_running_ || code_origin(inspector_.kernel(), mapping.process, mapping.start).file == 0) return;
    with_new_code_.insert(mapping.process);
}

void Survey::on_fork(const ForkEvent& fork) {
    if (!is_running_) return;
    const Moment born = history_.now() + 1;
    notes_.lanes[fork.child_thread] = {fork.child_thread, born};
    const bool is_thread = fork.child == fork.parent;
    if (!is_thread) heap_.inherit(fork.parent, fork.child, born);
    const i32 child = number_of(fork.child_thread);
    note(Happening::Kind::Fork, fork.parent_thread,
         is_thread ? tr("starts thread {}", child) : tr("forks process {}", child), fork.child_thread);
}

void Survey::on_exec(Pid process) {
    if (!is_running_) return;
    heap_.start_empty(process, history_.now() + 1);
    allocations_.forget_process(process);
    with_new_code_.insert(process);
    note(Happening::Kind::Exec, process, tr("becomes {}", view_process(inspector_.kernel(), process).name));
}

void Survey::on_thread_exit(Pid /*process*/, Pid thread) {
    if (is_running_) notes_.lanes[thread].ended = history_.now();
}

void Survey::on_exit(Pid process, ExitStatus status) {
    if (!is_running_) return;
    faults_.on_exit(process, status);
    for (const Pid thread : view_process(inspector_.kernel(), process).threads) {
        notes_.lanes[thread].ended = history_.now();
    }
    if (process == first_pid) notes_.exit = status;
    if (status.signal == 0) note(Happening::Kind::Exit, process, tr("exits with status {}", status.code));
}

void Survey::on_switch(Pid /*process*/, Pid thread) {
    if (is_running_) note(Happening::Kind::Switch, thread, tr("gets the CPU"));
}

void Survey::on_signal(const SignalEvent& signal) {
    if (!is_running_) return;
    faults_.on_signal(signal);
    using enum SignalEvent::Kind;
    const bool is_arriving = signal.kind == Sent || signal.kind == Merged || signal.kind == Ignored;
    const Pid receiver = signal.thread != Pid{} ? signal.thread : signal.process;
    note(Happening::Kind::Signal, receiver, describe(signal), is_arriving ? signal.sender : Pid{});
}

}  // namespace cutaway::view
