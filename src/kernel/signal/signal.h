// A signal is first made pending, by whoever sends it. It is delivered later, when a thread that does not block it is
// about to run. Between the two, a second one of the same ordinary kind is lost.
#pragma once

#include <algorithm>
#include <csignal>

#include "kernel/types.h"

namespace cutaway::os {

constexpr int first_real_time_signal = 32;

constexpr SignalSet unblockable_signals = signal_bit(SIGKILL) | signal_bit(SIGSTOP);
constexpr SignalSet stop_signals =
    signal_bit(SIGSTOP) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);
constexpr SignalSet harmless_signals =
    signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH);

struct SignalInfo {
    int signal = 0;
    int code = SI_USER;
    Pid sender{};
    u32 uid = 0;
    int status = 0;    // of a child
    VirtAddr address;  // of a fault
    u64 value = 0;     // from sigqueue() or a timer
    i32 timer = 0;
    i32 overrun = 0;

    void digest(auto& into) const {
        into.fields(*this, signal, code, sender, uid, status, address, value, timer, overrun);
    }
};

constexpr SignalInfo from_kernel(int signal) {
    return {.signal = signal, .code = SI_KERNEL};
}
SignalInfo from_process(const Process& sender, int signal, int code = SI_USER);

struct PendingSignals {
    SignalSet set = 0;
    std::vector<SignalInfo> queue;  // only real-time signals appear more than once

    SignalInfo take(int signal);
    void discard(SignalSet signals);

    // The order in which different signals came does not bear on the order in which they are taken.
    void digest(auto& into) const {
        std::vector<SignalInfo> sorted = queue;
        std::ranges::stable_sort(sorted, {}, &SignalInfo::signal);
        into.fields(*this, set, counted_as(queue, std::move(sorted)));
    }
};

struct SignalAction {
    VirtAddr handler;  // 0 for the default action, 1 to ignore
    u64 flags = 0;
    VirtAddr restorer;  // where the handler returns to: code in libc that calls sigreturn
    SignalSet mask = 0;

    bool is_ignore() const { return handler.value == 1; }
    bool has_handler() const { return handler.value > 1; }
};

struct AlternateStack {
    VirtAddr start;
    u64 size = 0;

    bool holds(u64 stack_pointer) const { return stack_pointer > start.value && stack_pointer - start.value <= size; }
};

// The CPU exception behind the latest fault.
struct Trap {
    u64 number = 0;
    u64 error_code = 0;
    VirtAddr address;
};

// These two return false if too many real-time signals are queued.
bool signal_process(Kernel& kernel, Process& process, const SignalInfo& info);
bool signal_thread(Kernel& kernel, Thread& thread, const SignalInfo& info);
void signal_group(Kernel& kernel, Pid group, const SignalInfo& info);

// For a fault, which can be neither blocked nor ignored. Returns whether a handler will run.
bool force_signal(Kernel& kernel, Thread& thread, const SignalInfo& info);

SignalSet with_handlers(const Process& process, SignalSet signals);  // those of them that it catches
bool is_ignored(const Process& process, int signal);
bool is_discarded(const Process& process, const Thread& thread, int signal);  // as soon as it is sent
void discard_pending(Kernel& kernel, Process& process, SignalSet signals);

void set_blocked(Kernel& kernel, Thread& thread, SignalSet blocked);
void restore_blocked(Kernel& kernel, Thread& thread);
void wake_signal_takers(Kernel& kernel, const Process& process);

// The signal that this thread will take next, or 0.
int next_signal(const Kernel& kernel, const Thread& thread);

// Removes one of these signals, blocked or not, from those pending for the thread or its process.
std::optional<SignalInfo> take_signal(Kernel& kernel, Thread& thread, SignalSet among);

// Tells the parent that the process has stopped or continued.
void announce_change(Kernel& kernel, Process& process, int signal);

}  // namespace cutaway::os
