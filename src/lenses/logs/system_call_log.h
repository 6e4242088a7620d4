// A line for each system call, signal and exit, in the manner of strace -f.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "lenses/logs/call_arguments.h"

namespace cutaway {

class SystemCallLog : public Observer {
public:
    using Writer = std::function<void(const std::string& line)>;

    SystemCallLog(const Inspector& inspector, Writer write) : inspector_(inspector), write_(std::move(write)) {}

    // Logs a call that was still waiting when the run stopped.
    void finish() { set_aside(); }

    void on_system_call(const SystemCallEvent& call) override;
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override;
    void on_fork(const ForkEvent& /*fork*/) override { has_forked_ = true; }
    void on_switch(Pid process, Pid thread) override;
    void on_signal(const SignalEvent& signal) override;
    void on_exit(Pid process, ExitStatus status) override;

private:
    struct PendingSystemCall : ShownCall {
        bool was_shown = false;
    };

    void write(Pid thread, const std::string& text) const;
    void set_aside();

    const Inspector& inspector_;
    Writer write_;
    std::map<Pid, PendingSystemCall> pending_calls_;
    Pid latest_{};  // the thread that last made a call
    bool has_forked_ = false;
};

}  // namespace cutaway
