// cutaway heap record and cutaway heap --program: what a real program asks of its allocator.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/observed_run.h"
#include "courses/heap/recorder.h"
#include "lenses/faults/explanations.h"
#include "lenses/faults/fault_lens.h"
#include "lenses/heap/heap_profile.h"

namespace cutaway::cli {
namespace {

class HeapRun : ObservedRun {
public:
    explicit HeapRun(const RunPlan& plan) : ObservedRun(plan, false) {}

    Inspector& inspector() { return inspector_; }

    // Returns 1 if the program crashed or did not end, and otherwise 0.
    int run(AllocationSink& sink) {
        AllocationLens allocations(inspector_, engine_, sink);
        FaultLens faults(inspector_);
        lenses_.add(allocations);
        lenses_.add(faults);
        const Outcome outcome = run_to_end(plan_.max_instructions, false);
        host_.release_terminal();
        world_.save(machine_);

        std::vector<Diagnostic> diagnostics = faults.diagnostics();
        explain_early_end(inspector_, outcome, diagnostics);
        fmt::print(stderr, "{}", render(diagnostics, {Style::of(stderr), report_width()}));
        if (!allocations.has_found_allocator()) {
            throw Error(tr("{}: it has no function called malloc. If it is linked statically, do not strip it.",
                           printable(plan_.program.name)));
        }
        if (allocations.has_seen_children()) {
            fmt::print(stderr, "cutaway: {}\n",
                       tr("note: only the first process is followed, not those that it started"));
        }
        const bool has_crashed = std::ranges::any_of(diagnostics, [](const Diagnostic& diagnostic) {
            return diagnostic.severity == Diagnostic::Severity::Crash && diagnostic.process == first_pid;
        });
        return outcome == Outcome::Ended && first_exit_status(machine_.kernel())->signal == 0 && !has_crashed ? 0 : 1;
    }
};

}  // namespace

int heap_record_command(const Arguments& arguments) {
    Options options("cutaway heap record", "cutaway heap record -o sort.rep sort words.txt",
                    tr("Runs a program, and writes its calls of malloc, realloc and free as a trace."));
    std::string path;
    options.output("-o,--output", "FILE", FileKind::HeapTrace, path,
                   tr("The trace to write (default: the program's name, with .rep)"));
    RunPlan plan = ProgramOptions(options).parse(arguments);
    plan.machine = without_caches(plan.machine);
    if (path.empty()) {
        path = std::filesystem::path(plan.program.name).stem().string() + ".rep";
        check_output(path, FileKind::HeapTrace, plan.words);
        plan.outputs.push_back({path, FileKind::HeapTrace});
    }

    heap::Recorder recorder;
    const int status = HeapRun(plan).run(recorder);
    write_file(path, heap::format_trace(recorder.requests()));
    const u64 count = recorder.requests().size();
    fmt::print(
        stderr, "cutaway: {}\n",
        tr_plural("wrote {} request to {}", "wrote {} requests to {}", count, format_count(count), printable(path)));
    return status;
}

int heap_profile_command(const Arguments& arguments) {
    Options options("cutaway heap --program", "cutaway heap --program index.c words.txt",
                    tr("Runs a program, and reports on standard error how many bytes of its heap were live over time,\n"
                       "and which lines had allocated them at the peak."));
    std::string json;
    options.json(json);
    RunPlan plan = ProgramOptions(options).parse(arguments);
    plan.machine = without_caches(plan.machine);

    HeapRun run(plan);
    HeapProfiler profiler(run.inspector());
    const int status = run.run(profiler);
    HeapProfile profile = profiler.finish();
    profile.program = plan.program.name;
    if (json != "-") fmt::print(stderr, "{}", render(profile, {Style::of(stderr), report_width()}));
    if (!json.empty()) write_json(json, to_json(profile));
    return status;
}

}  // namespace cutaway::cli
