// A process owns memory, descriptors and signal handlers. Its threads own registers, and are what the CPU runs.
#pragma once

#include <sys/resource.h>

#include "kernel/process/cores.h"
#include "kernel/process/early_load.h"
#include "kernel/process/scheduler.h"
#include "kernel/process/store_buffer.h"
#include "kernel/process/timers.h"
#include "kernel/process/tracing.h"
#include "kernel/signal/signal.h"

namespace cutaway::os {

enum class AbiId : u8 { Amd64, I386 };

// A system call that a thread has made and that has not yet returned.
struct PendingCall {
    u64 number = 0;
    std::array<u64, 6> arguments{};
    AbiId abi = AbiId::Amd64;  // as in Linux, int $0x80 makes an i386 call even in a 64-bit process
    bool has_unreadable_arguments = false;

    // What it remembers from one try to the next.
    bool has_blocked = false;
    u64 progress = 0;
    std::optional<Nanoseconds> deadline;
    OpenFileId held_file{};  // closed when the call ends

    void digest(auto& into) const {
        into.fields(*this, number, arguments, abi, has_unreadable_arguments, has_blocked, progress,
                    counted_as(deadline, into.time_left(deadline.value_or(never))), held_file);
    }
};

// A thread that does nothing but read the clock is waiting for time to pass.
struct ClockWatching {
    u64 readings = 0;  // in quick succession
    u64 latest = 0;    // the thread's count of instructions at the last one
};

struct Thread {
    Pid id{};
    Pid process{};
    CpuState cpu;
    std::optional<PendingCall> call;
    std::optional<Wait> wait;  // while it sleeps
    std::string name;
    Scheduling scheduling;
    Placement placement;
    std::optional<EarlyLoad> early_load;
    std::optional<Tracing> tracing;  // while another process controls it through ptrace

    SignalSet blocked = 0;
    std::optional<SignalSet> blocked_before;  // while a call such as sigsuspend has put in another mask
    PendingSignals pending;
    AlternateStack alternate_stack;
    Trap last_trap;

    VirtAddr id_to_clear;  // zeroed and woken at exit, which is how pthread_join works
    VirtAddr robust_futexes;
    u64 instructions = 0;
    Nanoseconds skipped_time = 0;  // as in Usage
    u32 faults_in_a_row = 0;
    ClockWatching clock_watching;
    StoreBuffer store_buffer;

    void digest(auto& into) const {
        into.fields(*this, id, process, cpu, call, wait, name, scheduling, left_out(placement), left_out(early_load),
                    tracing, blocked, blocked_before, pending, alternate_stack, last_trap, id_to_clear, robust_futexes,
                    left_out(instructions), left_out(skipped_time), left_out(faults_in_a_row), left_out(clock_watching),
                    store_buffer);
    }
};

constexpr u64 unlimited = ~u64{0};

// No guest can raise its limits above these.
constexpr u64 most_descriptors = 8192;
constexpr u64 most_queued_signals = 4096;

struct Limit {
    u64 soft = unlimited;
    u64 hard = unlimited;
};

struct Usage {
    u64 instructions = 0;
    Nanoseconds skipped_time = 0;  // while it watched the clock
    u64 minor_faults = 0;
    u64 major_faults = 0;
    u64 peak_pages = 0;
    u64 sleeps = 0;

    Nanoseconds cpu_time() const { return static_cast<Nanoseconds>(instructions) + skipped_time; }
    void add(const Usage& other);
};

struct Identity {
    u32 real = 0;
    u32 effective = 0;
    u32 saved = 0;
};

struct Descriptor {
    OpenFileId file{};
    bool closes_on_exec = false;

    void digest(auto& into) const { into.fields(*this, file, closes_on_exec); }
};

struct Program {
    std::string path;
    std::vector<std::string> arguments;
    std::vector<std::string> environment;
    std::string auxiliary_vector;  // as it was put on the stack
};

// What a child starts with a copy of.
struct Inheritance {
    Pid group{};
    Pid session{};
    std::optional<u32> terminal;  // the number of its controlling terminal
    Identity uid;
    Identity gid;
    Shared<std::vector<u32>> groups;
    u32 umask = 0;
    i32 niceness = 0;
    std::array<Limit, RLIM_NLIMITS> limits;
    AbiId abi = AbiId::Amd64;
    Shared<Program> program;
    Shared<std::array<SignalAction, last_signal>> actions;
    std::vector<Descriptor> descriptors;
    VnodeId folder{};
    VnodeId executable{};

    // The arguments and the environment count as they are on the stack.
    void digest(auto& into) const {
        into.fields(*this, group, session, terminal, uid, gid, groups, umask, niceness, limits, abi, left_out(program),
                    actions, descriptors, folder, executable);
    }
};

struct Process : Inheritance {
    Pid id{};
    Pid parent{};
    std::vector<Pid> children;
    std::vector<Pid> threads;  // oldest first; none in a zombie
    std::string name;
    SpaceId space{};
    Nanoseconds started = 0;
    CoreClock ended;  // of the core on which it ended

    PendingSignals pending;
    std::map<i32, Timer> timers;
    Usage usage;
    Usage children_usage;

    std::optional<ExitStatus> exit;  // set in a zombie
    bool is_stopped = false;
    int unreported_signal = 0;  // the stop signal or SIGCONT that wait has yet to tell of
    int exit_signal = SIGCHLD;
    int orphan_signal = 0;  // sent to it when its parent ends
    bool adopts_orphans = false;
    bool holds_parent = false;  // after vfork, until exec or exit
    bool has_execed = false;
    Pid tracer{};  // that of its first thread, once that has ended: the tracer hears of the end before the parent
    std::vector<EndedTracee> ended_tracees;  // other threads that it traced, until it has waited for them
    bool has_traced = false;                 // if not, its waits and its end need not look for tracees

    const SignalAction& action(int signal) const { return (*actions)[signal - 1]; }
    bool has_news() const { return exit || unreported_signal != 0; }  // for its parent's wait
    bool has_descriptor(size_t index) const { return index < descriptors.size() && exists(descriptors[index].file); }

    // Each child names its parent, and their order does not matter, since a search offers a wait each of them.
    void digest(auto& into) const {
        if (exit) return into.add(id, parent, group, session, exit_signal, exit, tracer);
        into.fields(*this, static_cast<const Inheritance&>(*this), id, parent, left_out(children), threads, name,
                    counted_as(space, into.memory_digest(space)), left_out(started), left_out(ended), pending,
                    counted_as(timers, into.timers_of(*this)), left_out(usage), left_out(children_usage), exit,
                    is_stopped, unreported_signal, exit_signal, orphan_signal, adopts_orphans, holds_parent, has_execed,
                    tracer, ended_tracees, left_out(has_traced));
    }
};

struct CloneRequest {
    u64 flags = 0;
    int exit_signal = SIGCHLD;
    VirtAddr stack;
    VirtAddr parent_id_at;
    VirtAddr child_id_at;
    u64 thread_storage = 0;
};

Pid allocate_pid(Kernel& kernel);
Pid clone_thread(Kernel& kernel, Thread& parent, const CloneRequest& request);

// Replaces the process's program. If it fails, nothing has changed.
void exec(Kernel& kernel, Thread& thread, VnodeId file, Program program);

void exit_thread(Kernel& kernel, Thread& thread, int code);
void exit_process(Kernel& kernel, Process& process, ExitStatus status);
void remove_other_threads(Kernel& kernel, const Thread& survivor);
void release_vfork_parent(Kernel& kernel, Process& child);
void reap(Kernel& kernel, Process& zombie);

// Tells the parent, unless a tracer must hear of it first.
void announce_death(Kernel& kernel, Process& zombie);

// Init and the launcher are only ids. They stand outside the machine, where no guest can change them.
constexpr bool is_outside(Pid id) {
    return id == init_pid || id == launcher_pid;
}

// Null if there is none. A thread's id names its process too.
Process* find_process(Kernel& kernel, Pid id);
std::vector<Pid> members_of(const Kernel& kernel, Pid group);

// No member has a parent in another group of the same session, so no shell is there to continue it.
bool is_orphaned(const Kernel& kernel, Pid group);

// What SIGCHLD and waitid() say of a child that has ended, stopped or continued.
SignalInfo describe_change(const Process& child);
SignalInfo describe_exit(Pid id, u32 uid, ExitStatus status);
int wait_status(const SignalInfo& news);  // the same, as waitpid() says it

void rename_thread(Kernel& kernel, Thread& thread, std::string_view name);

}  // namespace cutaway::os
