// cutaway heap record and cutaway heap --program: what a real program asks of its allocator.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/world.h"
#include "courses/heap/recorder.h"
#include "lenses/faults/fault_lens.h"
#include "lenses/faults/hang.h"
#include "lenses/heap/heap_profile.h"
#include "machine/lens_set.h"

namespace cutaway::cli {
namespace {

class WatchedRun {
public:
    explicit WatchedRun(const RunPlan& plan)
        : plan_(plan), machine_(without_caches(plan.machine), plan.launch, world_.host()) {}

    Inspector& inspector() { return inspector_; }

    // Returns 1 if the program crashed or did not end, and otherwise 0.
    int run(AllocationSink& sink) {
        AllocationLens allocations(inspector_, engine_, sink);
        FaultLens faults(inspector_);
        LensSet lenses(machine_);
        lenses.add(allocations);
        lenses.add(faults);
        Outcome outcome = Outcome::Requested;
        while (outcome == Outcome::Requested && !faults.wants_stop()) {
            outcome =
                machine_.run(engine_, world_.host(), lenses, plan_.max_instructions - machine_.hardware().instructions);
            if (outcome == Outcome::Requested) allocations.on_stop();
        }
        host_.release_terminal();
        world_.save(machine_);

        std::vector<Diagnostic> diagnostics = faults.diagnostics();
        if (outcome == Outcome::BlockedForGood) diagnostics = explain_hang(inspector_);
        if (outcome == Outcome::Budget || outcome == Outcome::Interrupted) {
            if (auto cut = explain_cut(inspector_, outcome)) diagnostics.push_back(std::move(*cut));
        }
        for (const Diagnostic& diagnostic : diagnostics) {
            fmt::print(stderr, "{}", render(diagnostic, {Style::of(stderr), report_width()}));
        }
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

private:
    const RunPlan& plan_;
    RealHost host_;
    World world_{plan_, host_};
    Machine machine_;
    Engine engine_{plan_.engine};
    Inspector inspector_{machine_, world_.host(), {.read_file = world_.source_reader()}};
};

}  // namespace

int heap_record_command(const Arguments& arguments) {
    Options options("cutaway heap record", "cutaway heap record -o sort.rep sort words.txt",
                    tr("Runs a program, and writes its calls of malloc, realloc and free as a trace."));
    std::string path;
    options.output("-o,--output", "FILE", FileKind::HeapTrace, path,
                   tr("The trace to write (default: the program's name, with .rep)"));
    RunPlan plan = ProgramOptions(options).parse(arguments);
    if (path.empty()) {
        path = std::filesystem::path(plan.program.name).stem().string() + ".rep";
        check_output(path, FileKind::HeapTrace, plan.words);
        plan.outputs.push_back({path, FileKind::HeapTrace});
    }

    heap::Recorder recorder;
    const int status = WatchedRun(plan).run(recorder);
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
    const RunPlan plan = ProgramOptions(options).parse(arguments);

    WatchedRun run(plan);
    HeapProfiler profiler(run.inspector());
    const int status = run.run(profiler);
    HeapProfile profile = profiler.finish();
    profile.program = plan.program.name;
    if (json != "-") fmt::print(stderr, "{}", render(profile, {Style::of(stderr), report_width()}));
    if (!json.empty()) write_json(json, to_json(profile));
    return status;
}

}  // namespace cutaway::cli
