// Tells where the threads are when a run stops before its end.
#include <linux/futex.h>

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "inspect/addresses.h"
#include "lenses/faults/explanations.h"

namespace cutaway {
namespace {

constexpr size_t most_listed = 8;

std::string list(std::vector<std::string> items) {
    if (items.size() > most_listed) {
        items.resize(most_listed);
        items.emplace_back("…");
    }
    return join(items, ", ");
}

class WaitExplainer {
public:
    WaitExplainer(Inspector& inspector, const ThreadView& thread)
        : inspector_(inspector),
          thread_(thread),
          process_(view_process(inspector.kernel(), thread.process)),
          result_(begin_diagnostic(inspector, thread, unwind_stack(inspector, thread))) {
        who_ = process_.threads.size() > 1 ? tr("thread {} of {}", number_of(thread.id), process_.name)
                                           : tr("process {} ({})", number_of(thread.process), process_.name);
    }

    Diagnostic explain() {
        result_.severity = Diagnostic::Severity::Hang;
        const i64 object = thread_.object;
        switch (thread_.waits_for.value_or(WaitReason::Stopped)) {
        case WaitReason::Child:
        case WaitReason::VforkChild: explain_child(); break;
        case WaitReason::Signal: explain_signal(); break;
        case WaitReason::Futex: explain_futex(VirtAddr(object)); break;
        case WaitReason::Read:
        case WaitReason::Write: explain_transfer(thread_.waits_for == WaitReason::Read); break;
        case WaitReason::Sleep: tell("sleep", tr("{} sleeps", who_)); break;
        case WaitReason::Accept: tell("accept", tr("{} waits for a connection on descriptor {}", who_, object)); break;
        case WaitReason::Connect: tell("connect", tr("{} waits for descriptor {} to connect", who_, object)); break;
        case WaitReason::Lock: tell("file-lock", tr("{} waits for a lock on descriptor {}", who_, object)); break;
        case WaitReason::OpenFifo: tell("fifo", tr("{} waits for the other end of a FIFO to be opened", who_)); break;
        case WaitReason::Poll: tell("poll", tr("{} waits for one of its descriptors to be ready", who_)); break;
        case WaitReason::Semaphore: tell("semaphore", tr("{} waits on the semaphore set {}", who_, object)); break;
        case WaitReason::MessageQueue: tell("queue", tr("{} waits on the message queue {}", who_, object)); break;
        case WaitReason::Tracer: tell("traced", tr("{} waits for its tracer, process {}", who_, object)); break;
        case WaitReason::Stopped: tell("stopped", tr("{} is stopped, and waits for SIGCONT", who_)); break;
        }
        return result_;
    }

private:
    void tell(const char* kind, std::string headline) {
        result_.kind = kind;
        result_.headline = std::move(headline);
    }

    void explain_child() {
        if (thread_.object > 0) return tell("child", tr("{} waits for its child {}", who_, thread_.object));
        const auto children =
            transformed(process_.children, [](Pid child) { return std::to_string(number_of(child)); });
        tell("child", tr("{} waits for any of its children: {}", who_, list(children)));
    }

    // Only a handler makes pause() return.
    bool has_a_handler() const { return handled_signals(inspector_.kernel(), thread_.process) != 0; }

    void explain_signal() {
        tell("signal", tr("{} waits for a signal", who_));
        if (const u64 held = thread_.pending_signals & thread_.blocked_signals) {
            result_.notes.push_back(tr("Pending, but blocked: {}.", list(signal_names(held))));
        } else if (thread_.system_call == "pause" && has_a_handler()) {
            result_.help =
                tr("If the signal came just before pause(), it was missed. Block it, test, and wait in sigsuspend().");
        }
    }

    // A futex is only an address. What it means shows in the library function that waits on it.
    void explain_futex(VirtAddr futex) {
        constexpr u64 owner_in_mutex = 8;  // glibc's pthread_mutex_t
        const AddressPlace place = place_address(inspector_, thread_.process, futex);
        std::string name = place.variable.empty() ? format_hex(futex.value) : fmt::format("'{}'", place.variable);
        const auto read_id = [&](VirtAddr at) {
            return inspector_.read_word(thread_.process, at, sizeof(Pid)).value_or(0);
        };
        const Backtrace& calls = result_.backtrace;
        // glibc waits for a condition with FUTEX_WAIT_BITSET, and afterwards for its mutex with a plain FUTEX_WAIT.
        const u64 operation = thread_.registers[thread_.registers.mode == CpuMode::Bits32 ? Rcx : Rsi];
        const bool retakes_mutex =
            calls.is_inside("pthread_cond_wait") && static_cast<int>(operation & FUTEX_CMD_MASK) == FUTEX_WAIT;
        if (calls.is_inside("pthread_join") || calls.is_inside("std::thread::join")) {
            tell("join", tr("{} waits for thread {} to end", who_, read_id(futex)));
        } else if (calls.is_inside("pthread_cond_wait") && !retakes_mutex) {
            tell("condition", tr("{} waits on the condition variable {}", who_, name));
        } else if (calls.is_inside("sem_wait")) {
            tell("semaphore", tr("{} waits on the semaphore {}", who_, with_offset(name, place)));
        } else if (calls.is_inside("pthread_mutex_lock") || retakes_mutex) {
            name = with_offset(name, place);
            const Pid owner = static_cast<Pid>(read_id(futex + owner_in_mutex));
            if (owner < first_pid || owner > last_pid(inspector_.kernel())) {
                tell("mutex", tr("{} waits for the mutex {}, which no thread has locked", who_, name));
                result_.help = tr("Check that it was initialised, and that nothing has freed or overwritten it.");
                return;
            }
            tell("mutex", owner == thread_.id
                              ? tr("{} waits for the mutex {}, which it already holds", who_, name)
                              : tr("{} waits for the mutex {}, which thread {} holds", who_, name, number_of(owner)));
            if (std::ranges::count(process_.threads, owner) == 0 && !place.region.shared) {
                result_.notes.push_back(tr("That thread ended, or was left behind by fork, without unlocking it."));
            }
        } else {
            tell("futex", tr("{} waits on the futex at {}", who_, name));
        }
    }

    static std::string with_offset(const std::string& name, const AddressPlace& place) {
        return place.offset == 0 ? name : tr("at offset {} of {}", place.offset, name);
    }

    bool waits_for_child(Pid process) const {
        const std::vector<Pid> threads = view_process(inspector_.kernel(), process).threads;
        return threads.size() == 1 && view_thread(inspector_.kernel(), threads[0]).waits_for == WaitReason::Child;
    }

    void explain_transfer(bool reads) {
        const std::vector<DescriptorView> descriptors = view_descriptors(inspector_.kernel(), thread_.process);
        const auto own = std::ranges::find(descriptors, thread_.object, &DescriptorView::number);
        const std::string name = own != descriptors.end() ? own->name : tr("closed");
        tell(reads ? "read" : "write",
             reads ? tr("{} waits to read from descriptor {} ({})", who_, thread_.object, name)
                   : tr("{} waits for room to write to descriptor {} ({})", who_, thread_.object, name));
        if (own == descriptors.end() || (own->readable && own->writable)) return;

        std::vector<std::string> holders;
        bool is_held_idly = false;
        for (const Pid process : process_ids(inspector_.kernel())) {
            for (const DescriptorView& other : view_descriptors(inspector_.kernel(), process)) {
                if (other.vnode != own->vnode || !(reads ? other.writable : other.readable)) continue;
                holders.push_back(tr("descriptor {} of process {}", other.number, number_of(process)));
                is_held_idly |= process == thread_.process ? process_.threads.size() == 1 : waits_for_child(process);
            }
        }
        if (holders.empty()) return;
        result_.notes.push_back(tr("The other end is still open as {}.", list(holders)));
        if (reads && is_held_idly)
            result_.help = tr("A reader sees the end of a pipe only when every write end is closed, its own too.");
    }

    Inspector& inspector_;
    const ThreadView& thread_;
    ProcessView process_;
    Diagnostic result_;
    std::string who_;
};

std::vector<Pid> all_threads(const Kernel& kernel) {
    std::vector<Pid> threads;
    for (const Pid process : process_ids(kernel)) {
        const ProcessView view = view_process(kernel, process);
        if (!view.exit) extend(threads, view.threads);
    }
    return threads;
}

// For a run that met its limit or was interrupted: what it was doing. Nothing if no thread is left.
std::optional<Diagnostic> explain_cut(Inspector& inspector, Outcome outcome) {
    const std::vector<Pid> threads = all_threads(inspector.kernel());
    if (threads.empty()) return std::nullopt;
    const ThreadView thread = view_thread(inspector.kernel(), running_thread(inspector.kernel()).value_or(threads[0]));
    Diagnostic result = begin_diagnostic(inspector, thread, unwind_stack(inspector, thread));
    result.severity = Diagnostic::Severity::Stopped;
    const std::string count = format_count(inspector.hardware().instructions);
    if (outcome == Outcome::Interrupted) {
        result.kind = "interrupted";
        result.headline = tr("the run was interrupted after {} instructions", count);
    } else {
        result.kind = "instruction-limit";
        result.headline = tr("the program was still running after {} instructions", count);
        result.help = tr("If this is not an endless loop, raise --max-instructions.");
    }
    if (thread.waits_for) {
        result.notes.push_back(tr("At that moment, {}.", WaitExplainer(inspector, thread).explain().headline));
    }
    return result;
}

}  // namespace

// Each thread of a deadlock tells its own part. Past the first few, those on the same line are only counted.
// Many threads are counted by their whole backtraces, since different waits often go through one wrapper, such as P().
std::vector<Diagnostic> explain_hang(Inspector& inspector) {
    std::vector<Diagnostic> diagnostics;
    for (const Pid thread : all_threads(inspector.kernel())) {
        Diagnostic diagnostic = WaitExplainer(inspector, view_thread(inspector.kernel(), thread)).explain();
        const auto waits_alike = [&](const Diagnostic& known) {
            return known.kind == diagnostic.kind &&
                   std::ranges::equal(known.backtrace.frames, diagnostic.backtrace.frames, {}, &StackFrame::address,
                                      &StackFrame::address);
        };
        const auto alike = std::ranges::find_if(diagnostics, waits_alike);
        if (diagnostics.size() >= most_listed && alike != diagnostics.end()) {
            alike->count++;
        } else if (diagnostics.size() >= 4 * most_listed) {
            merge_into(diagnostics, std::move(diagnostic));
        } else {
            diagnostics.push_back(std::move(diagnostic));
        }
    }
    return diagnostics;
}

void explain_early_end(Inspector& inspector, Outcome outcome, std::vector<Diagnostic>& diagnostics) {
    if (outcome == Outcome::BlockedForGood) {
        std::ranges::move(explain_hang(inspector), std::back_inserter(diagnostics));
    } else if (outcome == Outcome::Budget || outcome == Outcome::Interrupted) {
        if (auto cut = explain_cut(inspector, outcome)) diagnostics.push_back(std::move(*cut));
    }
}

}  // namespace cutaway
