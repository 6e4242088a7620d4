// The end of a thread or a process. A process stays behind as a zombie until its parent reaps it.
#include <algorithm>

#include "kernel/kernel.h"
#include "kernel/memory/user_memory.h"
#include "kernel/process/futex.h"

namespace cutaway::os {
namespace {

void remove_thread(Kernel& kernel, Thread& thread, ExitStatus status) {
    Process& process = kernel.process_of(thread);
    const Pid id = thread.id;
    drain_stores(kernel, thread);
    kernel.observer->raise(&Observer::on_thread_exit, process.id, id);
    if (thread.tracing) trace_end(kernel, thread, status);
    wake(kernel, thread);
    make_unready(kernel, thread);
    if (thread.call && exists(thread.call->held_file)) release(kernel, thread.call->held_file);
    release_robust_futexes(kernel, thread);

    const bool has_company = process.threads.size() > 1 || kernel.spaces.view(process.space).users > 1;
    if (thread.id_to_clear && has_company && UserMemory(kernel, process).try_put(thread.id_to_clear, i32{0})) {
        wake_futex(kernel, futex_channel(kernel, process, thread.id_to_clear), 1);
    }
    std::erase(process.threads, id);
    kernel.threads.erase(id);
}

Pid find_adopter(Kernel& kernel, const Process& dying) {
    const Process* ancestor = find_process(kernel, dying.parent);
    while (ancestor != nullptr && !ancestor->adopts_orphans) {
        ancestor = find_process(kernel, ancestor->parent);
    }
    return ancestor != nullptr ? ancestor->id : init_pid;
}

void give_children_away(Kernel& kernel, Process& process) {
    const Pid adopter = find_adopter(kernel, process);
    for (const Pid id : std::exchange(process.children, {})) {
        Process& child = kernel.processes.at(id);
        child.parent = adopter;
        child.exit_signal = SIGCHLD;
        if (adopter != init_pid) kernel.processes.at(adopter).children.push_back(id);
        if (child.exit) {
            announce_death(kernel, child);
        } else if (child.orphan_signal != 0) {
            signal_process(kernel, child, from_kernel(child.orphan_signal));
        }
    }
}

// The groups, of this process and of its children, that would be stuck if its end left them orphaned.
std::set<Pid> stopped_groups_near(const Kernel& kernel, const Process& process) {
    std::set<Pid> groups;
    for (const auto& [id, other] : kernel.processes) {
        if (other.is_stopped && id != process.id) groups.insert(other.group);
    }
    std::erase_if(groups, [&](Pid group) { return is_orphaned(kernel, group); });
    return groups;
}

}  // namespace

void announce_death(Kernel& kernel, Process& zombie) {
    if (zombie.tracer == zombie.parent) zombie.tracer = {};
    if (exists(zombie.tracer)) return announce_to_tracer(kernel, zombie);
    Process* parent = find_process(kernel, zombie.parent);
    if (parent == nullptr) return reap(kernel, zombie);

    const SignalAction action = parent->action(SIGCHLD);
    const bool is_ordinary = zombie.exit_signal == SIGCHLD;
    SignalInfo info = describe_change(zombie);
    info.signal = is_ordinary && action.is_ignore() ? 0 : zombie.exit_signal;
    if (info.signal != 0) signal_process(kernel, *parent, info);
    wake_all(kernel, Channel::of(Channel::Kind::Children, parent->id));
    if (is_ordinary && (action.is_ignore() || has(action.flags, SA_NOCLDWAIT))) reap(kernel, zombie);
}

void remove_other_threads(Kernel& kernel, const Thread& survivor) {
    for (const Pid id : std::vector(kernel.process_of(survivor).threads)) {
        if (id != survivor.id) remove_thread(kernel, kernel.threads.at(id), {});
    }
}

void release_vfork_parent(Kernel& kernel, Process& child) {
    if (std::exchange(child.holds_parent, false)) wake_all(kernel, Channel::of(Channel::Kind::Vfork, child.id));
}

void exit_thread(Kernel& kernel, Thread& thread, int code) {
    Process& process = kernel.process_of(thread);
    if (process.threads.size() == 1) return exit_process(kernel, process, {.code = code});
    remove_thread(kernel, thread, {.code = code});
    wake_signal_takers(kernel, process);
}

void exit_process(Kernel& kernel, Process& process, ExitStatus status) {
    kernel.observer->raise(&Observer::on_exit, process.id, status);
    if (process.id == first_pid) kernel.first_exit = status;
    const std::set<Pid> stopped_groups = stopped_groups_near(kernel, process);

    while (!process.threads.empty()) {
        remove_thread(kernel, kernel.threads.at(process.threads.back()), status);
    }
    while (!process.timers.empty()) {
        delete_timer(kernel, process, process.timers.begin()->first);
    }
    undo_semaphores(kernel, process.id);
    if (process.has_traced) release_tracees(kernel, process);
    if (process.session == process.id) end_session(kernel, process, false);
    process.exit = status;
    process.ended = running_clock(kernel);
    kernel.zombie_count++;
    process.program = {};
    process.is_stopped = false;
    process.pending = {};
    process.usage.peak_pages = std::max(process.usage.peak_pages, kernel.spaces.view(process.space).peak_pages);
    leave_address_space(kernel, std::exchange(process.space, {}));
    close_descriptors(kernel, process, [](const Descriptor&) { return true; });
    release(kernel, std::exchange(process.folder, {}));
    release(kernel, std::exchange(process.executable, {}));
    release_vfork_parent(kernel, process);
    give_children_away(kernel, process);

    for (const Pid group : stopped_groups) {
        if (!is_orphaned(kernel, group)) continue;
        signal_group(kernel, group, from_kernel(SIGHUP));
        signal_group(kernel, group, from_kernel(SIGCONT));
    }
    announce_death(kernel, process);
    release_leftovers(kernel);
}

void reap(Kernel& kernel, Process& zombie) {
    const Pid id = zombie.id;
    wait_until(kernel, zombie.ended);
    kernel.observer->raise(&Observer::on_reap, zombie.parent, id);
    if (Process* parent = find_process(kernel, zombie.parent)) {
        std::erase(parent->children, id);
        parent->children_usage.add(zombie.usage);
        parent->children_usage.add(zombie.children_usage);
    }
    kernel.processes.erase(id);
    kernel.zombie_count--;
}

}  // namespace cutaway::os
