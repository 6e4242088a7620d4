// Running a kernel, one step at a time. step.cpp tells the idea.
#pragma once

#include "kernel/inspect.h"

namespace cutaway {

// What the machine is about to do.
struct NextStep {
    enum class Kind : u8 {
        Instruction,  // one that faults is tried again once its page is repaired
        SystemCall,   // one that blocks takes a step at each try; rip is already past the instruction
        Signal,       // the thread is still where the signal found it
        Idle,         // no thread runs, so time passes, input comes, or a buffered store reaches memory
        None,         // every process has ended, or the thread that was asked about is not ready
    };

    Kind kind = Kind::None;
    Pid process{};  // these two are 0 for the last two kinds
    Pid thread{};
    int signal = 0;
    bool is_retry = false;  // the call has blocked before, or the instruction has had a page fault

    bool begins_system_call() const { return kind == Kind::SystemCall && !is_retry; }
};

namespace os {

// Connects a kernel to the world for a while. Whatever changes a kernel needs one.
class Attachment {
public:
    Attachment(Kernel& kernel, Host& host, Observer& observer);
    ~Attachment();
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;

private:
    Kernel& kernel_;
};

// Who takes a step.
struct Choice {
    Pid thread{};           // 0 for the clock, or for a store buffer
    Pid reaps{};            // the child that the thread's wait finds, when there are several
    bool holds = false;     // the store of the thread's next instruction stays in its buffer
    Pid drains{};           // no thread runs, but this one's oldest buffered store reaches memory
    Nanoseconds delay = 0;  // the clock goes this far beyond its next alarm, which so rings late

    bool operator==(const Choice&) const = default;
};

class StepPolicy {
public:
    virtual ~StepPolicy() = default;

    // Without an answer, the kernel's scheduler chooses.
    virtual std::optional<Choice> choose() const { return std::nullopt; }

    // The most instructions that may run. For the other kinds of step, any number but 0 allows the step.
    // Refusing a system call's first try also takes back the instruction that made it.
    virtual u64 allow(const NextStep& next) = 0;

    // An instruction has faulted and raised a signal. Refusing takes the signal back.
    virtual bool allows_fault() { return true; }
};

// A fault keeps its instruction from finishing, while the other stops come after one has finished.
constexpr bool is_fault(StopReason reason) {
    using enum StopReason;
    return reason != Budget && reason != Requested && reason != SystemCall && reason != SystemCall32 &&
           reason != Breakpoint;
}

struct StepResult {
    enum class Status : u8 { Taken, Refused, BlockedForGood };

    NextStep step;
    Status status = Status::Refused;
    u64 retired = 0;                         // instructions
    StopReason reason = StopReason::Budget;  // why they came to an end

    bool is_taken() const { return status == Status::Taken; }
    bool has_faulted() const { return is_fault(reason); }
};

// Tells the observer of the first process. Only the first call does anything.
void start(Kernel& kernel);

// Takes one step of the kernel's, or runs some instructions of one thread.
StepResult step(Kernel& kernel, Cpu& cpu, StepPolicy& policy);

// Takes steps in the scheduler's order, until this many instructions have run or the observer wants to stop.
Outcome run(Kernel& kernel, Cpu& cpu, u64 instructions);

// The first part of step(): the scheduler chooses a thread, and the CPU switches to it. Asking twice changes nothing.
NextStep schedule(Kernel& kernel);

// What this thread would do if it were chosen.
NextStep next_step_of(const Kernel& kernel, Pid thread);

// The rest is for a policy that chooses threads itself, on a kernel that was booted with a schedule (see
// process/turns.h).

u64 steps_taken(const Kernel& kernel);     // since boot: retired instructions, and the kernel's own steps
u64 clock_readings(const Kernel& kernel);  // how often the guest has asked the time
bool can_clock_step(const Kernel& kernel);
bool has_timers(const Kernel& kernel);  // a sleep, a timeout or a timer is running

struct AlarmView {
    Nanoseconds time = 0;
    Pid sleeper{};  // the thread that it wakes, if that is what it does

    bool operator==(const AlarmView&) const = default;
};
std::vector<AlarmView> view_alarms(const Kernel& kernel);  // soonest first
Nanoseconds standing_time(const Kernel& kernel);

// The second says that the thread has buffered stores, which its next step would wait for.
bool is_at_fence(const Kernel& kernel, Pid thread);
bool must_drain_first(const Kernel& kernel, Pid thread);

// What a policy takes to be true of the other processes. How much a system call can be noticed depends on it.
struct Assumptions {
    SignalSet signals = 0;           // those that the thread's process may be sent at any time
    bool watches_processes = false;  // some process can tell just when another starts or ends
    bool clock_waits = false;        // time passes only while every thread waits
};

// What a system call means to the other threads. Its row in the table of calls says so; see syscalls/effects.h.
struct CallEffects {
    VirtAddr site;  // the instruction that made it
    bool is_local = false;
    bool is_local_wait = false;  // so is each later try
    bool watches_processes = false;
    bool watches_threads = false;
    bool is_part_of_library_call = false;
    bool yields = false;
};

// For a thread that is in a system call.
CallEffects effects_of_call(const Kernel& kernel, Pid thread, const Assumptions& assumptions);

// The call that the thread's next instruction makes, or that its last one has just made; otherwise empty.
std::string_view name_of_coming_call(const Kernel& kernel, Host& host, Pid thread);

// The children that its coming call could find, if that is a wait with more than one to choose from.
std::vector<Pid> children_to_choose_from(const Kernel& kernel, Host& host, Pid thread);

// Whether each of these signals would only end the process, or be ignored.
bool only_kill(const Kernel& kernel, Pid process, SignalSet signals);

// Who else can touch a thread's memory between two of its instructions.
struct Sharing {
    u32 address_space = 0;
    bool shares_all = false;         // with other threads
    bool is_interruptible = false;   // a signal handler could start
    std::vector<RegionView> shared;  // the mappings that another process may be writing
};
Sharing sharing_of(const Kernel& kernel, Pid thread, const Assumptions& assumptions);

}  // namespace os
}  // namespace cutaway
