// The system calls that the kernel has. Each file of this folder ends with the rows for its own calls, and an ABI
// gives them numbers by name.
#pragma once

#include "kernel/syscalls/effects.h"
#include "kernel/syscalls/first_edition.h"

namespace cutaway::os {

struct SystemCall {
    std::string_view name;
    i64 (*perform)(Call& call) = nullptr;  // null for one that is missing
    std::array<ArgumentKind, 6> kinds{};
    ArgumentKind result_kind = ArgumentKind::Long;
    bool is_wide = false;  // its offsets and times have 64 bits, whatever the word size
    CallRules rules;
    FormerAnswer former_answer = nullptr;

    // A row is written as in row<sys_dup>("dup").local(when_alone). CallRules says what each rule means.
    SystemCall local(CallRule rule = in_any_case) const { return with(&CallRules::local, rule); }
    SystemCall watches_processes(CallRule rule = in_any_case) const {
        return with(&CallRules::watches_processes, rule);
    }
    SystemCall watches_threads(CallRule rule = in_any_case) const {
        return watches_processes(rule).with(&CallRules::watches_threads, rule);
    }
    SystemCall on_streams(StreamRole role) const {
        SystemCall changed = *this;
        changed.rules.on_streams = role;
        return changed;
    }
    SystemCall formerly(FormerAnswer answer) const {
        SystemCall changed = *this;
        changed.former_answer = answer;
        return changed;
    }

    SystemCall with(CallRule CallRules::*question, CallRule rule) const {
        SystemCall changed = *this;
        changed.rules.*question = rule;
        return changed;
    }
};

using SystemCalls = std::vector<SystemCall>;

SystemCalls descriptor_calls();
SystemCalls futex_calls();
SystemCalls identity_calls();
SystemCalls io_calls();
SystemCalls ioctl_calls();
SystemCalls ipc_calls();
SystemCalls memory_calls();
SystemCalls path_calls();
SystemCalls poll_calls();
SystemCalls process_calls();
SystemCalls queue_calls();
SystemCalls scheduling_calls();
SystemCalls signal_calls();
SystemCalls socket_calls();
SystemCalls splice_calls();
SystemCalls status_calls();
SystemCalls system_calls();
SystemCalls time_calls();
SystemCalls trace_calls();
SystemCalls watch_calls();

// A row for each of the names, which are separated by spaces.
SystemCalls calls_named(std::string_view names);

}  // namespace cutaway::os
