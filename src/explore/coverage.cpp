// What a search saw, and what it did not.
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "explore/report.h"
#include "inspect/start_up.h"

namespace cutaway::explore {
namespace {

std::string describe(Cut cut, const Bounds& bounds) {
    switch (cut) {
    case Cut::Time: return tr("It ran out of time; raise --max-seconds from {}.", bounds.seconds);
    case Cut::States: return tr("It met too many states; raise --max-states from {}.", bounds.states);
    case Cut::Memory: return tr("It ran out of memory; raise --max-memory from {}.", format_size(bounds.memory));
    case Cut::Preemptions: return tr("It kept to --max-preemptions {}.", bounds.preemptions);
    case Cut::Outputs: return tr("It found too many outputs; raise --max-outputs from {}.", bounds.outputs);
    case Cut::Threads: return tr("It gave up on runs with more than {} processes and threads.", most_threads);
    case Cut::Printing: return tr("It gave up on runs that print more than {}.", format_size(most_printed));
    case Cut::Instructions: return tr("It gave up on runs that reach --max-instructions.");
    case Cut::Unsupported: return tr("It gave up on runs with an instruction that Cutaway lacks.");
    case Cut::User: break;
    }
    return tr("It was interrupted.");
}

}  // namespace

std::string_view name_of(Cut cut) {
    constexpr std::array names = {"time",    "states",   "memory",       "preemptions", "outputs",
                                  "threads", "printing", "instructions", "unsupported", "interrupted"};
    return names[static_cast<size_t>(cut)];
}

// On several cores, another thread's write can fall between the read and the write of `addl $1, count`. The search
// takes each instruction as one step, so without store buffers it finds that race but not its results.
bool Exploration::races_within_instruction() const {
    if (memory_model == MemoryModel::TotalStoreOrder) return false;
    return std::ranges::any_of(races, [](const FoundRace& found) {
        const auto& [first, second] = std::tie(found.race.first, found.race.second);
        return found.race.signal == 0 && first.writes && second.writes && (first.reads || second.reads);
    });
}

Coverage Exploration::coverage() const {
    Coverage coverage;
    for (const FailedStart& failure : failed_starts) {
        coverage.gaps.push_back({"program", describe_failed_start(failure.program)});
    }
    for (const Cut cut : cuts) {
        coverage.gaps.push_back({std::string(name_of(cut)), describe(cut, bounds)});
    }
    const auto is_ours = [](const Problem& warning) {
        return warning.diagnostics[0].severity == Diagnostic::Severity::Unsupported;
    };
    if (std::ranges::any_of(warnings, is_ours) && !cuts.contains(Cut::Unsupported)) {
        coverage.gaps.push_back(
            {"system-call",
             tr("A system call that Cutaway lacks failed, and what follows its success was not searched."), false});
    }
    for (const std::string& binary : with_untyped_flags) {
        coverage.gaps.push_back({"signal-races",
                                 tr("Races with the signal handlers of {} were not checked in full, since without "
                                    "debug information a sig_atomic_t looks like any other variable.",
                                    printable(binary)),
                                 false});
    }
    if (races_within_instruction()) {
        coverage.gaps.push_back({"outputs",
                                 tr("One instruction of a race both reads and writes. Several cores could interleave "
                                    "within it, and the outputs that follow were not searched. Compile with -O0."),
                                 false});
    }
    if (has_unknown_orders) {
        coverage.gaps.push_back(
            {"atomics",
             tr("Each atomic operation was assumed to acquire and release, so data behind a relaxed "
                "flag is not reported. 'cutaway explore' checks the orders if it compiles the sources."),
             false});
    }
    if (runs_with_orders) {
        coverage.gaps.push_back({"atomics",
                                 tr_plural("The orders of atomic operations were checked in {} run, not in every one.",
                                           "The orders of atomic operations were checked in {} runs, not in every one.",
                                           *runs_with_orders, *runs_with_orders),
                                 false});
    }
    if (wanted) coverage.gaps.push_back({"other-outputs", tr("Only runs that might print this were followed."), false});
    return coverage;
}

std::vector<std::string> describe_coverage(const Exploration& result) {
    std::vector<std::string> sentences = transformed(result.coverage().gaps, &Gap::explanation);
    if (result.has_covered_unbuffered && !result.cuts.empty())
        sentences.push_back(tr("It tried every schedule in which no store waits in a buffer."));
    if (const std::optional<u64> covered = result.preemptions_covered; covered && !result.cuts.empty()) {
        sentences.push_back(*covered == 0 ? tr("It tried every schedule without a preemption.")
                                          : tr_plural("It tried every schedule with at most {} preemption.",
                                                      "It tried every schedule with at most {} preemptions.", *covered,
                                                      *covered));
    }
    if (result.has_skipped_buffers) sentences.push_back(tr("It did not get as far as holding stores in buffers."));
    if (result.random_runs > 0) {
        sentences.push_back(tr_plural("It then ran {} random schedule.", "It then ran {} random schedules.",
                                      result.random_runs, format_count(result.random_runs)));
    }
    sentences.push_back(
        tr_plural("{} state was searched.", "{} states were searched.", result.states, format_count(result.states)));
    sentences.push_back(result.has_terminal_output ? tr("The output was taken to be a terminal.")
                                                   : tr("The output was taken to be a pipe."));
    sentences.push_back(result.memory_model == MemoryModel::TotalStoreOrder
                            ? tr("Memory was taken to have x86's store buffers.")
                            : tr("Memory was taken to be sequentially consistent."));
    if (result.has_used_symmetry)
        sentences.push_back(tr("Threads with the same function and argument were taken to be interchangeable."));
    if (result.clock_waits) sentences.push_back(tr("Time passed only while every thread waited."));
    return sentences;
}

}  // namespace cutaway::explore
