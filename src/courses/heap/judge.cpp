#include "courses/heap/judge.h"

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "courses/heap/layout.h"

namespace cutaway::heap {
namespace {

// The lab's driver runs a trace a dozen times in one process. What that finds shows early in the second run.
constexpr Step steps_of_second_run = 2000;

bool holds_half_a_pointer(VirtAddr address, const Allocator& allocator) {
    const auto is_in_heap = [&](u32 half) {
        return half - static_cast<u32>(allocator.heap_start.value) < allocator.heap_limit;
    };
    const bool is_whole = address.value >> 32 == allocator.heap_start.value >> 32;
    return !is_whole && (is_in_heap(address.value) || is_in_heap(address.value >> 32));
}

bool passes_in_32_bits(const Allocator& allocator, const Trace& trace, const ReplayOptions& options) {
    BuildOptions narrow = allocator.options;
    narrow.compiler.is_32_bit = true;
    narrow.compiler.is_quiet = true;
    try {
        const Allocator twin = build_allocator(allocator.name, narrow);
        Replay replay(twin, trace, options);
        replay.run_through(trace.requests.size());
        return !replay.state().fault;
    } catch (const Error&) {
        return false;  // perhaps the 32-bit libraries are not installed
    }
}

// If no trace counts by its weight, all do.
std::vector<Judgement> counted(const Report& report, bool Trace::*counts) {
    const auto has_weight = [&](const Judgement& one) { return one.trace->*counts; };
    const bool has_any = std::ranges::any_of(report.judgements, has_weight);
    return filtered(report.judgements,
                    [&](const Judgement& one) { return !one.fault && (has_weight(one) || !has_any); });
}

}  // namespace

Judgement judge(const Allocator& allocator, const Trace& trace, const ReplayOptions& options, const Printer& printer) {
    Judgement judgement{.trace = &trace};
    bool prints = true;
    Replay replay(allocator, trace, options, [&](std::string_view text) {
        if (prints && printer) printer(text);
    });
    const Replay::State& state = replay.state();
    replay.run_through(trace.peak_at);
    if (!state.fault) judgement.overhead_bytes = survey(replay).bytes_of(Span::Kind::Overhead);
    replay.run_through(trace.requests.size());
    judgement.costs = replay.costs();
    judgement.heap_bytes = state.largest_heap;
    judgement.fault = state.fault;

    const Preparation nothing = [](Replay&) {};
    if (judgement.fault) {
        explain(*judgement.fault, allocator, trace, options, nothing);
        return judgement;
    }
    judgement.warning = state.stray_store;
    if (judgement.warning) explain(*judgement.warning, allocator, trace, options, nothing);

    prints = false;
    replay.start_again();
    replay.run_through(steps_of_second_run);
    judgement.fault = state.fault;
    if (judgement.fault) {
        explain(*judgement.fault, allocator, trace, options, [&](Replay& another) {
            another.run_through(trace.requests.size());
            another.start_again();
        });
        judgement.fault->is_in_second_run = true;
        judgement.fault->diagnostic.help =
            tr("The trace passed once, and failed when the heap was emptied and it was run again. mm_init must set "
               "every global variable, and must not count on new memory being zero.");
    }
    return judgement;
}

void consider_32_bits(Judgement& judgement, const Allocator& allocator, const ReplayOptions& options) {
    Diagnostic& diagnostic = judgement.fault->diagnostic;
    if (allocator.options.compiler.is_32_bit || allocator.family != Family::Classic) return;
    if (judgement.fault->is_in_second_run) return;
    if (diagnostic.access && holds_half_a_pointer(diagnostic.access->address, allocator)) {
        diagnostic.help =
            tr("That address is half of a pointer into the heap. If the allocator keeps pointers in "
               "4-byte words, try --m32.");
    } else if (judgement.verdict() != Verdict::OutOfMemory && passes_in_32_bits(allocator, *judgement.trace, options)) {
        diagnostic.help = tr("It passes this trace in 32 bits, so it may keep pointers in 4-byte words. Try --m32.");
    }
}

double Scale::points_for(double figure) const {
    return points * std::clamp((figure - floor) / (ceiling - floor), 0.0, 1.0);
}

bool Report::is_correct() const {
    return std::ranges::none_of(judgements, [](const Judgement& one) { return one.fault.has_value(); });
}

double Report::mean(double (Judgement::*figure)() const) const {
    const std::vector<Judgement> measured = counted(*this, &Trace::counts_for_utilisation);
    return measured.empty() ? 0 : sum_of(measured, figure) / measured.size();
}

double Report::throughput() const {
    const std::vector<Judgement> timed = counted(*this, &Trace::counts_for_throughput);
    const u64 requests = sum_of(timed, [](const Judgement& one) { return one.trace->requests.size(); });
    const u64 cycles = sum_of(timed, &Judgement::costs).cycles();
    return cycles != 0 ? 1e6 * requests / cycles : 0;
}

double Report::utilisation_points() const {
    return is_correct() ? scoring.utilisation.points_for(mean(&Judgement::utilisation)) : 0;
}

}  // namespace cutaway::heap
