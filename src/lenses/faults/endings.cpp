// The stories that begin in the kernel: an abort, another fatal signal, a lack of memory, a missing system call.
#include <csignal>

#include "base/messages.h"
#include "lenses/faults/explanations.h"

namespace cutaway {
namespace {

// The library functions that abort, and what it means when they do. The first that is on the stack counts.
struct AbortCause {
    std::string_view function;
    const char* kind;
    const char* headline;
    const char* note;
};

constexpr const char* uncaught_headline = tr_later("an exception was not caught (SIGABRT)");
constexpr const char* uncaught_note =
    tr_later("No catch block takes it, or it would first have had to leave a destructor or a noexcept function.");
constexpr const char* heap_headline = tr_later("the allocator found the heap damaged, and aborted (SIGABRT)");
constexpr const char* heap_note = tr_later(
    "The cause may be earlier: a write past the end of a block, a block freed twice, or a pointer freed that malloc "
    "did not return.");

constexpr auto abort_causes = std::to_array<AbortCause>({
    {"__assert_fail", "assertion", tr_later("an assertion failed (SIGABRT)"), nullptr},
    {"__stack_chk_fail", "stack-smashed", tr_later("a local variable was overrun (SIGABRT)"),
     tr_later("The canary between this function's variables and its return address was overwritten.")},
    {"__chk_fail", "buffer-overflow", tr_later("a library function was about to overrun a buffer (SIGABRT)"), nullptr},
    {"__cxa_pure_virtual", "abort", tr_later("a pure virtual function was called (SIGABRT)"),
     tr_later("While a constructor or destructor runs, and after the destructor, the object lacks its derived class's "
              "functions.")},
    {"std::thread::~thread", "abort",
     tr_later("a std::thread was destroyed before it was joined or detached (SIGABRT)"), nullptr},
    {"__cxa_throw", "uncaught-exception", uncaught_headline, uncaught_note},
    {"__cxa_rethrow", "uncaught-exception", uncaught_headline, uncaught_note},
    {"std::rethrow_exception", "uncaught-exception", uncaught_headline, uncaught_note},
    {"_Unwind_Resume", "uncaught-exception", uncaught_headline, uncaught_note},
    {"__clang_call_terminate", "uncaught-exception", uncaught_headline, uncaught_note},
    {"std::terminate", "abort", tr_later("std::terminate was called (SIGABRT)"), nullptr},
    {"free", "heap-corruption", heap_headline, heap_note},
    {"malloc", "heap-corruption", heap_headline, heap_note},
    {"calloc", "heap-corruption", heap_headline, heap_note},
    {"realloc", "heap-corruption", heap_headline, heap_note},
    {"operator delete", "heap-corruption", heap_headline, heap_note},
    {"operator delete[]", "heap-corruption", heap_headline, heap_note},
});

Diagnostic diagnose_thread(Inspector& inspector, Pid id) {
    const ThreadView thread = view_thread(inspector.kernel(), id);
    return begin_diagnostic(inspector, thread, unwind_stack(inspector, thread));
}

}  // namespace

Diagnostic explain_abort(Inspector& inspector, const ThreadView& thread) {
    Diagnostic result = begin_diagnostic(inspector, thread, unwind_stack(inspector, thread));
    result.signal = SIGABRT;
    result.kind = "abort";
    result.headline = tr("the program aborted (SIGABRT)");
    for (const AbortCause& cause : abort_causes) {
        if (!result.backtrace.is_inside(cause.function)) continue;
        result.kind = cause.kind;
        result.headline = tr(cause.headline);
        if (cause.note != nullptr) result.notes.push_back(tr(cause.note));
        break;
    }
    return result;
}

Diagnostic explain_fatal_signal(Inspector& inspector, const SignalEvent& signal) {
    const Pid thread =
        signal.thread != Pid{} ? signal.thread : view_process(inspector.kernel(), signal.process).threads.at(0);
    const bool is_from_another = signal.sender >= first_pid && signal.sender != signal.process;
    if (signal.signal == SIGABRT && !is_from_another)
        return explain_abort(inspector, view_thread(inspector.kernel(), thread));

    Diagnostic result = diagnose_thread(inspector, thread);
    result.signal = signal.signal;
    result.severity = Diagnostic::Severity::Stopped;
    result.kind = "signal";
    result.headline = tr("{} ended the process, which had no handler for it", signal_name(signal.signal));
    if (signal.signal == SIGKILL) result.headline = tr("SIGKILL ended the process");
    if (signal.signal == SIGPIPE && !is_from_another && !result.backtrace.is_inside("raise")) {
        result.notes.push_back(tr("It comes from writing to a pipe or socket that nobody reads any more."));
    } else if (signal.sender >= first_pid) {
        result.notes.push_back(tr("Process {} sent it.", number_of(signal.sender)));
    }
    return result;
}

Diagnostic explain_lack_of_memory(Inspector& inspector, Pid thread) {
    Diagnostic result = diagnose_thread(inspector, thread);
    result.signal = SIGKILL;
    result.kind = "out-of-memory";
    result.headline = tr("RAM and swap are full, so the kernel killed the process (SIGKILL)");
    result.help = tr("Look for memory that is never freed. If the program does need it, raise --ram or --swap.");
    return result;
}

Diagnostic explain_missing_call(Inspector& inspector, const SystemCallEvent& call) {
    Diagnostic result = diagnose_thread(inspector, call.thread);
    result.severity = Diagnostic::Severity::Unsupported;
    result.kind = "system-call";
    result.headline = call.name.empty() ? tr("Cutaway knows no system call with the number {}", call.number)
                                        : tr("Cutaway does not have the system call {}", call.name);
    result.notes.push_back(tr("The call failed, and the program went on."));
    return result;
}

}  // namespace cutaway
