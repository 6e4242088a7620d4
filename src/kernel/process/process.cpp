#include "kernel/process/process.h"

#include "kernel/kernel.h"

namespace cutaway::os {

void Usage::add(const Usage& other) {
    instructions += other.instructions;
    skipped_time += other.skipped_time;
    minor_faults += other.minor_faults;
    major_faults += other.major_faults;
    sleeps += other.sleeps;
    peak_pages = std::max(peak_pages, other.peak_pages);
}

Pid allocate_pid(Kernel& kernel) {
    constexpr i32 pid_limit = 1 << 22;
    while (true) {
        const i32 next = number(kernel.last_pid) + 1;
        kernel.last_pid = Pid{next < pid_limit ? next : number(first_pid) + 1};
        if (find_process(kernel, kernel.last_pid) == nullptr) return kernel.last_pid;
    }
}

Process* find_process(Kernel& kernel, Pid id) {
    if (const auto found = kernel.processes.find(id); found != kernel.processes.end()) return &found->second;
    const auto thread = kernel.threads.find(id);
    return thread != kernel.threads.end() ? &kernel.process_of(thread->second) : nullptr;
}

std::vector<Pid> members_of(const Kernel& kernel, Pid group) {
    std::vector<Pid> members;
    for (const auto& [id, process] : kernel.processes) {
        if (process.group == group) members.push_back(id);
    }
    return members;
}

bool is_orphaned(const Kernel& kernel, Pid group) {
    return std::ranges::none_of(members_of(kernel, group), [&](Pid id) {
        const Process& member = kernel.processes.at(id);
        if (member.exit || member.parent == init_pid) return false;
        if (member.parent == launcher_pid) return member.session == launcher_pid;
        const Process& parent = kernel.processes.at(member.parent);
        return parent.group != group && parent.session == member.session;
    });
}

SignalInfo describe_change(const Process& child) {
    SignalInfo info{.signal = SIGCHLD, .sender = child.id, .uid = child.uid.real};
    if (!child.exit) {
        info.code = child.unreported_signal == SIGCONT ? CLD_CONTINUED : CLD_STOPPED;
        info.status = child.unreported_signal;
    } else if (child.exit->signal != 0) {
        info.code = CLD_KILLED;
        info.status = child.exit->signal;
    } else {
        info.code = CLD_EXITED;
        info.status = child.exit->code;
    }
    return info;
}

}  // namespace cutaway::os
