// The kernel's whole state. It is a value: its tables name one another's rows by id.
#pragma once

#include <map>

#include "base/random.h"
#include "kernel/file/console.h"
#include "kernel/file/file_system.h"
#include "kernel/ipc/ipc.h"
#include "kernel/memory/address_space.h"
#include "kernel/memory/frames.h"
#include "kernel/process/process.h"
#include "kernel/process/scheduler.h"
#include "kernel/script.h"

namespace cutaway {

namespace os {

struct KernelState {
    std::map<Pid, Process> processes;
    std::map<Pid, Thread> threads;
    Scheduler scheduler;
    Cores cores;
    Pid last_pid{number(first_pid) - 1};
    u32 max_processes;
    u32 zombie_count = 0;
    std::optional<ExitStatus> first_exit;

    Frames frames;
    Swap swap;
    IdTable<SpaceId, AddressSpace> spaces;
    bool aslr;
    bool loads_low;
    KernelEdition edition;

    FileSystem files;
    Shared<Ipc> ipc;
    Console console;
    std::map<u32, Terminal> terminals;  // by the N of /dev/pts/N
    std::optional<ScriptPlayer> script;

    Random random;  // for the guest's random bytes and addresses
    KernelCounters counters;
    bool has_started = false;
    Pid caller{};       // the thread that made the latest system call
    u64 last_look = 0;  // the count of instructions when the host was last asked about Ctrl-C

    Nanoseconds boot_date = 0;
    bool has_shown_date = false;  // then the run may go otherwise on another day

    // Set only while an Attachment lives, so a kernel at rest points at nothing outside itself.
    Host* host = nullptr;
    Observer* observer = nullptr;

    // Memory counts through each process, and not by frame. Any random bytes are as good as any others.
    void digest(auto& into) const {
        into.fields(*this, processes, threads, scheduler, left_out(cores), last_pid, left_out(max_processes),
                    left_out(zombie_count), first_exit, left_out(frames), left_out(swap), left_out(spaces),
                    left_out(aslr), left_out(loads_low), left_out(edition), counted_as(files, into.files_digest()), ipc,
                    console, terminals, script, left_out(random), left_out(counters), left_out(has_started),
                    left_out(caller), left_out(last_look), left_out(boot_date), left_out(has_shown_date),
                    left_out(host), left_out(observer));
    }
};

}  // namespace os

// A kernel runs on hardware that it does not own. A copy must be given the copy of that hardware.
struct Kernel : os::KernelState {
    Kernel(Hardware& machine, const KernelOptions& options);
    Kernel(Hardware& machine, const KernelState& state) : KernelState(state), hardware(machine) {}
    Kernel(const Kernel&) = delete;

    Hardware& hardware;

    // One instruction takes one nanosecond. A core that is a little behind the others must not see the time go back.
    Nanoseconds now() const { return std::max(static_cast<Nanoseconds>(hardware.time_stamp()), cores.latest_time); }
    Nanoseconds date() const { return boot_date + now(); }
    Nanoseconds date_for_guest() {
        has_shown_date = true;
        return date();
    }
    Nanoseconds after(Nanoseconds span) const { return std::min(now() + span, os::never); }

    bool is_first_edition() const { return edition == KernelEdition::First; }

    os::Process& process_of(const os::Thread& thread) { return processes.at(thread.process); }
    const os::Process& process_of(const os::Thread& thread) const { return processes.at(thread.process); }

    std::string random_bytes(u64 count);
};

}  // namespace cutaway
