#include "lenses/logs/system_call_log.h"

namespace cutaway {

void SystemCallLog::write(Pid thread, const std::string& text) const {
    write_(has_forked_ ? fmt::format("[pid {:>3}] {}\n", number_of(thread), text) : text + '\n');
}

// A call is logged when it ends. If something else happens first, the log says that it is waiting.
void SystemCallLog::set_aside() {
    const auto found = pending_calls_.find(latest_);
    if (found == pending_calls_.end() || found->second.was_shown) return;
    PendingSystemCall& call = found->second;
    call.was_shown = true;
    const auto first_output = std::ranges::find(call.arguments, "");
    write(latest_,
          fmt::format("{}({} <unfinished ...>", call.name, fmt::join(call.arguments.begin(), first_output, ", ")));
}

void SystemCallLog::on_system_call(const SystemCallEvent& call) {
    set_aside();
    const ShownCall shown(inspector_, call, "");
    pending_calls_.erase(call.thread);
    if (call.result_kind == ArgumentKind::None) return write(call.thread, shown.text() + " = ?");
    pending_calls_.emplace(call.thread, PendingSystemCall{shown});
    latest_ = call.thread;
}

void SystemCallLog::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    const auto node = pending_calls_.extract(call.thread);
    if (!node) return;
    PendingSystemCall& open = node.mapped();
    write(call.thread, (open.was_shown ? "<... resumed> " : "") + open.finish(inspector_, call, result));
}

void SystemCallLog::on_switch(Pid /*process*/, Pid thread) {
    if (thread != latest_) set_aside();
}

void SystemCallLog::on_signal(const SignalEvent& signal) {
    const Pid receiver = signal.thread != Pid{} ? signal.thread : signal.process;
    const auto tell = [&](std::string_view what) {
        write(receiver, fmt::format("--- {} {} ---", signal_name(signal.signal), what));
    };
    switch (signal.kind) {
    case SignalEvent::Kind::Merged: return tell("merged with a pending one");
    case SignalEvent::Kind::Ignored: return tell("ignored");
    case SignalEvent::Kind::Handled: return tell("runs its handler");
    case SignalEvent::Kind::Stopped: return tell("stops the process");
    case SignalEvent::Kind::Continued: return tell("continues the process");
    case SignalEvent::Kind::Sent:
    case SignalEvent::Kind::Killed: return;
    }
}

void SystemCallLog::on_exit(Pid process, ExitStatus status) {
    if (latest_ == process) set_aside();
    pending_calls_.erase(process);
    write(process, status.signal != 0 ? fmt::format("+++ killed by {} +++", signal_name(status.signal))
                                      : fmt::format("+++ exited with {} +++", status.code));
}

}  // namespace cutaway
