#include "lenses/logs/system_call_log.h"

#include <fmt/format.h>

#include <algorithm>

#include "lenses/logs/call_arguments.h"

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
    PendingSystemCall open = {.name =
                                  call.name.empty() ? fmt::format("syscall_{}", call.number) : std::string(call.name)};
    for (size_t index = 0; index < call.kinds.size() && call.kinds[index] != ArgumentKind::None; index++) {
        open.arguments.push_back(is_output(call.kinds[index]) ? "" : show_argument(inspector_, call, index));
    }
    if (call.result_kind == ArgumentKind::None) {
        write(call.thread, fmt::format("{}({}) = ?", open.name, fmt::join(open.arguments, ", ")));
        pending_calls_.erase(call.thread);
    } else {
        pending_calls_[call.thread] = std::move(open);
        latest_ = call.thread;
    }
}

void SystemCallLog::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    const auto node = pending_calls_.extract(call.thread);
    if (!node) return;
    PendingSystemCall& open = node.mapped();
    for (size_t index = 0; index < open.arguments.size(); index++) {
        if (!is_output(call.kinds[index])) continue;
        open.arguments[index] = show_argument(inspector_, call, index, result.restarts ? -1 : result.value);
    }
    write(call.thread, fmt::format("{}{}({}) = {}", open.was_shown ? "<... resumed> " : "", open.name,
                                   fmt::join(open.arguments, ", "), show_result(call, result)));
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
