// What the kernel tells a lens. During an event the machine may be inspected (see inspect.h), but not copied or run.
#pragma once

#include <array>
#include <string_view>

#include "cpu/cpu.h"

namespace cutaway {

// How to show an argument or the result of a system call.
enum class ArgumentKind : u8 {
    None,  // the call has no more arguments
    Int,   // signed, 32 bits
    Long,  // signed, a word
    Size,  // unsigned, a word
    Hex,   // flags without a kind of their own
    Pointer,
    Descriptor,
    Directory,  // a descriptor, or AT_FDCWD
    String,
    StringList,  // as argv
    InBuffer,    // bytes that the kernel reads; the next argument counts them
    OutBuffer,   // bytes that the kernel writes; the result counts them
    OpenFlags,
    Mode,  // permissions, in octal
    Protection,
    MapFlags,
    CloneFlags,
    Signal,
    SignalSet,       // a pointer to one
    DescriptorPair,  // a pointer to two, which the kernel writes
    WaitStatus,      // a pointer to one, which the kernel writes
};

struct SystemCallEvent {
    Pid process{};
    Pid thread{};
    u64 number = 0;
    std::string_view name;  // empty if Linux has no such call
    std::array<u64, 6> arguments{};
    std::array<ArgumentKind, 6> kinds{};
    ArgumentKind result_kind = ArgumentKind::Long;  // None for a call that never returns
};

struct SystemCallResult {
    i64 value = 0;          // from -4095 to -1, an errno value negated
    bool restarts = false;  // a handler runs first, and then the call is made again
};

// The entries of x86's exception table that are used here (CS:APP 8.1.3). The last two are Linux's choice.
enum class ExceptionNumber : u8 {
    Divide = 0,
    Breakpoint = 3,
    InvalidOpcode = 6,
    GeneralProtection = 13,
    PageFault = 14,
    X87 = 16,
    AlignmentCheck = 17,
    Simd = 19,
    SystemCall32 = 0x80,
    Timer = 0xec,
};

// A fault or a breakpoint has entered the kernel, which has done nothing about it yet.
struct ExceptionEvent {
    Pid thread{};
    ExceptionNumber number = ExceptionNumber::PageFault;
    u64 error_code = 0;  // of a page fault
    Stop stop;
};

// The timer has no regular tick. It is set for the next time at which the kernel has something to do.
enum class TimerCause : u8 { SliceEnds, SleepEnds, ProcessTimer };

enum class PageFaultKind : u8 { DemandZero, File, CopyOnWrite, SwapIn };

// A fault that the kernel repaired.
struct PageFaultEvent {
    VirtAddr address;
    Access access = Access::Read;
    PageFaultKind kind = PageFaultKind::DemandZero;
    Frame frame{};
};

// An instruction that could not run, and so raises a signal. The thread's registers are those at the fault.
struct FaultEvent {
    Pid process{};
    Pid thread{};
    Stop stop;
    int signal = 0;
    bool is_fatal = false;  // no handler will run
};

struct MappingEvent {
    Pid process{};
    VirtAddr start;
    u64 size = 0;
};

struct ForkEvent {
    Pid parent{};
    Pid parent_thread{};
    Pid child{};  // the same as `parent` for a new thread
    Pid child_thread{};
    bool shares_memory = false;
};

struct ExitStatus {
    int code = 0;
    int signal = 0;  // the one that killed it, or 0
    bool is_out_of_memory = false;

    int as_shell_reports() const { return signal != 0 ? 128 + signal : code; }
    bool operator==(const ExitStatus&) const = default;
};

struct SignalEvent {
    enum class Kind : u8 {
        Sent,    // it is now pending
        Merged,  // one was pending already, so this one is lost
        Ignored,
        Handled,  // the thread's registers are now those at the handler's first instruction
        Stopped,
        Continued,
        Killed,  // the process is still whole; on_exit() follows
    };

    Kind kind = Kind::Sent;
    int signal = 0;
    Pid process{};
    Pid thread{};  // 0 while it is meant for the whole process
    Pid sender{};  // 0 for the kernel
};

class Observer : public CpuObserver {
public:
    // The first process raises on_exec() when the machine first runs. A call that blocks raises on_system_call() once.
    virtual void on_system_call(const SystemCallEvent& /*call*/) {}
    virtual void on_system_call_result(const SystemCallEvent& /*call*/, SystemCallResult /*result*/) {}
    virtual void on_missing_system_call(const SystemCallEvent& /*call*/) {}

    virtual void on_exception(const ExceptionEvent& /*exception*/) {}
    virtual void on_timer_interrupt(TimerCause /*cause*/) {}

    virtual void on_page_fault(const PageFaultEvent& /*fault*/) {}
    virtual void on_fault(const FaultEvent& /*fault*/) {}
    virtual void on_map(const MappingEvent& /*mapping*/) {}
    virtual void on_unmap(const MappingEvent& /*mapping*/) {}
    virtual void on_remap(const MappingEvent& /*from*/, VirtAddr /*to*/) {}
    virtual void on_kernel_access(Pid /*process*/, VirtAddr /*address*/, u64 /*size*/, Access /*access*/) {}

    virtual void on_fork(const ForkEvent& /*fork*/) {}
    virtual void on_exec(Pid /*process*/) {}  // the new program is loaded
    virtual void on_thread_exit(Pid /*process*/, Pid /*thread*/) {}
    // The process still has its threads, memory, descriptors and children.
    virtual void on_exit(Pid /*process*/, ExitStatus /*status*/) {}
    virtual void on_reap(Pid /*parent*/, Pid /*child*/) {}
    // The CPU's events that follow are this thread's. The first thread to run raises it too.
    // With several cores it comes at every turn, which may be a few instructions long.
    virtual void on_switch(Pid /*process*/, Pid /*thread*/) {}
    // The running core has been given to this thread. on_switch() follows, unless the thread also had the last turn.
    virtual void on_context_switch(Pid /*process*/, Pid /*thread*/) {}
    virtual void on_sharing(const SharingMiss& /*miss*/) {}

    virtual void on_signal(const SignalEvent& /*signal*/) {}
    virtual void on_signal_return(Pid /*thread*/) {}  // its registers are restored

    // Asked between the kernel's steps. To stop among the CPU's events, use Cpu::request_stop().
    virtual bool wants_stop() const { return false; }

    // The kernel raises its events through this, so that they reach the observer and then each of its followers.
    template <typename... Parameters>
    void raise(void (Observer::*event)(Parameters...), std::type_identity_t<Parameters>... arguments) {
        (this->*event)(arguments...);
        for (Observer* follower : followers_) {
            follower->raise(event, arguments...);
        }
    }

protected:
    std::vector<Observer*> followers_;
};

// Why running came to an end.
enum class Outcome : u8 {
    Budget,          // it ran as many instructions as were asked for
    Requested,       // the observer asked to stop
    Ended,           // every process has
    BlockedForGood,  // nothing can ever wake any thread
    Interrupted,     // by the user
};

}  // namespace cutaway
