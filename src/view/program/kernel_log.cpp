// An exception's row is begun when it enters the kernel, and finished when its thread next runs an instruction or
// ends. So where control returns is seen, and not foretold: a handler, an exec or another thread may come first.
#include "view/program/kernel_log.h"

#include "base/language.h"
#include "base/messages.h"
#include "view/program/exceptions.h"

namespace cutaway::view {
namespace {

using Return = answers::Exception::Return;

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

// As in strace, an English remark in brackets ends the line of a call that failed. The error's name must do without it.
std::string in_users_language(const std::string& line, SystemCallResult result) {
    const size_t remark = line.find(" (", line.rfind(" = "));
    if (result.restarts) return tr("{}, to be made again after the handler", line.substr(0, remark));
    return language_in_use() == Language::English ? line : line.substr(0, remark);
}

// A 32-bit C library makes its calls through a stub of the loader's, `int $0x80; ret`. They are the stub's caller's.
VirtAddr maker_of(const Inspector& inspector, const SystemCallEvent& call) {
    constexpr u64 return_opcode = 0xc3;
    const CpuState& cpu = registers_of(inspector.kernel(), call.thread);
    if (cpu.mode != CpuMode::Bits32 || inspector.read_word(call.process, cpu.rip, 1) != return_opcode) return cpu.rip;
    return VirtAddr(inspector.read_word(call.process, VirtAddr(cpu[Rsp]), word_size_of(cpu.mode)).value_or(0));
}

}  // namespace

KernelLogger::KernelLogger(const History& history, Inspector& inspector, KernelNotes& notes)
    : history_(history), inspector_(inspector), notes_(notes) {
    notes_.lanes[first_pid] = {first_pid};
    note(Happening::Kind::Exec, first_pid, tr("starts {}", view_process(inspector.kernel(), first_pid).name));
}

void KernelLogger::before_steps() {
    moment_before_steps_ = history_.now();
    instructions_before_steps_ = inspector_.hardware().instructions;
    if (history_.next_step().kind == NextStep::Kind::Instruction) resume(history_.next_step().thread);
}

// The history counts a run of instructions only when it is over, which is after the fault that ends it.
Moment KernelLogger::now() const {
    const u64 retired = inspector_.hardware().instructions - instructions_before_steps_;
    return std::max(history_.now(), moment_before_steps_ + retired);
}

// The dynamic loader makes dozens of calls and page faults before every program, which would bury the program's own.
bool KernelLogger::is_in_loader(Pid thread, VirtAddr code) const {
    const Kernel& kernel = inspector_.kernel();
    const u64 file = code_origin(kernel, process_of(kernel, thread), code).file;
    return file != 0 && is_dynamic_loader(code_file_path(kernel, file));
}

// Null when the log is full.
Happening* KernelLogger::note(Happening::Kind kind, Pid thread, std::string text, Pid other) {
    const bool is_interruption = kind == Happening::Kind::Fault || kind == Happening::Kind::Interrupt;
    std::deque<Happening>& rows = is_interruption ? notes_.interruptions : notes_.happenings;
    if (rows.size() == KernelNotes::most_rows) return nullptr;
    const size_t number = notes_.happenings.size() + notes_.interruptions.size();
    return &rows.emplace_back(Happening{now(), kind, thread, other, std::move(text), number});
}

void KernelLogger::attach(Happening* row, answers::Exception exception) {
    if (row == nullptr) return;
    answers::Exception& kept = row->exception.emplace(std::move(exception));
    if (kept.returns == Return::Kernel) {
        kept.ends_at = row->at;
    } else {
        open_[row->thread].push_back({&kept, switches_});
    }
}

void KernelLogger::set_work(Pid thread, std::string work) {
    const auto found = open_.find(thread);
    if (found != open_.end()) found->second.back().exception->work = std::move(work);
}

void KernelLogger::divert(Pid thread, Return how) {
    if (!open_.contains(thread)) return;
    for (const OpenException& open : open_.at(thread)) {
        open.exception->returns = how;
    }
}

void KernelLogger::resume(Pid thread) {
    const auto all = open_.extract(thread);
    if (all.empty()) return;
    const Kernel& kernel = inspector_.kernel();
    const std::string target = name_code(inspector_, process_of(kernel, thread), registers_of(kernel, thread).rip);
    for (const auto& [exception, switches_before] : all.mapped()) {
        if (exception->returns == Return::NotYet) {
            exception->returns = exception->kind == answers::Exception::Class::Fault ? Return::Again : Return::Next;
        }
        exception->target = target;
        exception->ends_at = now();
        exception->is_delayed = switches_ > switches_before;
    }
}

void KernelLogger::end(Pid thread) {
    pending_calls_.erase(thread);
    const auto all = open_.extract(thread);
    if (all.empty()) return;
    for (const OpenException& open : all.mapped()) {
        open.exception->returns = Return::Never;
        open.exception->ends_at = now() + 1;
    }
}

void KernelLogger::on_system_call(const SystemCallEvent& call) {
    if (notes_.happenings.size() == KernelNotes::most_rows) return;
    if (is_in_loader(call.thread, maker_of(inspector_, call))) return;
    const ShownCall shown(inspector_, call, "…");
    Happening* row = note(Happening::Kind::Call, call.thread, shown.text());
    attach(row, describe_system_call(inspector_, call));
    pending_calls_.insert_or_assign(call.thread, PendingSystemCall{shown, row});
}

// A call that ends in the step that made it has one row. One that waited has another when it ends.
void KernelLogger::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    if (!pending_calls_.contains(call.thread)) return;
    auto [shown, row] = pending_calls_.extract(call.thread).mapped();
    const std::string text = in_users_language(shown.finish(inspector_, call, result), result);
    if (row->at == now()) {
        row->text = text;
    } else {
        row->text = tr("{} waits", row->text);
        note(Happening::Kind::Call, call.thread, text);
    }
}

void KernelLogger::on_exception(const ExceptionEvent& event) {
    if (notes_.interruptions.size() == KernelNotes::most_rows) return;
    const Kernel& kernel = inspector_.kernel();
    std::optional<Forecast> forecast;
    if (event.number == ExceptionNumber::PageFault) {
        forecast = forecast_access(kernel, process_of(kernel, event.thread), event.stop.address, event.stop.access);
        if (!raises_signal(*forecast) && is_in_loader(event.thread, registers_of(kernel, event.thread).rip)) return;
    }
    answers::Exception exception = describe_exception(inspector_, event);
    if (forecast) exception.work = describe_work(*forecast);
    attach(note(Happening::Kind::Fault, event.thread, exception.cause), exception);
}

// One interrupt serves all that is due at its moment.
void KernelLogger::on_timer_interrupt(TimerCause cause) {
    Happening* last = notes_.interruptions.empty() ? nullptr : &notes_.interruptions.back();
    if (last != nullptr && last->kind == Happening::Kind::Interrupt && last->at == now() && last->exception) {
        const std::string work = describe_work(cause);
        if (last->exception->work.find(work) == std::string::npos) last->exception->work += ' ' + work;
        return;
    }
    const Pid latest = running_thread(inspector_.kernel()).value_or(Pid{});
    const Pid thread = is_ready(inspector_.kernel(), latest) ? latest : Pid{};
    const answers::Exception interrupt = describe_timer_interrupt(inspector_, thread, cause);
    attach(note(Happening::Kind::Interrupt, thread, interrupt.cause), interrupt);
}

void KernelLogger::on_fault(const FaultEvent& fault) {
    if (fault.stop.reason == StopReason::PageFault) return;  // its row says why, too
    set_work(fault.thread, tr("The kernel sends {}.", signal_name(fault.signal)));
}

void KernelLogger::on_fork(const ForkEvent& fork) {
    notes_.lanes[fork.child_thread] = {fork.child_thread, now() + 1};
    const i32 child = number_of(fork.child_thread);
    const std::string text = fork.child == fork.parent ? tr("starts thread {}", child) : tr("forks process {}", child);
    note(Happening::Kind::Fork, fork.parent_thread, text, fork.child_thread);
}

// Whichever thread calls exec, it goes on under the process's own id.
void KernelLogger::on_exec(Pid process) {
    const Pid caller = history_.next_step().thread;
    divert(caller, Return::NewProgram);
    if (caller != process) {
        end(process);
        for (const OpenException& open : open_[caller]) {
            open_[process].push_back({open.exception, open.switches_before + 1});  // the new id counts as a switch
        }
        open_.erase(caller);
        notes_.lanes[caller].ended = now();
        notes_.lanes[process].ended = end_of_time;
    }
    note(Happening::Kind::Exec, process, tr("becomes {}", view_process(inspector_.kernel(), process).name));
}

void KernelLogger::on_thread_exit(Pid /*process*/, Pid thread) {
    notes_.lanes[thread].ended = now();
    end(thread);
}

void KernelLogger::on_exit(Pid process, ExitStatus status) {
    if (status.is_out_of_memory) {
        set_work(history_.next_step().thread,
                 tr("Memory has run out, so the kernel kills process {}.", number_of(process)));
        note(Happening::Kind::Exit, process, tr("is killed, as memory has run out"));
    }
    for (const Pid thread : threads_of(inspector_.kernel(), process)) {
        on_thread_exit(process, thread);
    }
    if (status.signal == 0) note(Happening::Kind::Exit, process, tr("exits with status {}", status.code));
}

void KernelLogger::on_context_switch(Pid /*process*/, Pid thread) {
    switches_++;
    const Hardware& hardware = inspector_.hardware();
    note(Happening::Kind::Switch, thread,
         hardware.has_switched_cores ? tr("gets core {}", hardware.running_core()) : tr("gets the CPU"));
}

void KernelLogger::on_signal(const SignalEvent& signal) {
    using enum SignalEvent::Kind;
    if (signal.kind == Handled) divert(signal.thread, Return::Handler);
    const bool is_arriving = signal.kind == Sent || signal.kind == Merged || signal.kind == Ignored;
    const Pid receiver = signal.thread != Pid{} ? signal.thread : signal.process;
    note(Happening::Kind::Signal, receiver, describe(signal), is_arriving ? signal.sender : Pid{});
}

void KernelLogger::on_signal_return(Pid thread) {
    divert(thread, Return::Restored);
}

}  // namespace cutaway::view
