// cutaway run: runs a program, and reports where its time went.
#include "cli/run.h"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/output_file.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/observed_run.h"
#include "inspect/start_up.h"
#include "lenses/faults/explanations.h"
#include "lenses/faults/fault_lens.h"
#include "lenses/logs/system_call_log.h"
#include "lenses/logs/trace_lens.h"
#include "lenses/profile/call_graph.h"
#include "lenses/timing/timing_lens.h"

namespace cutaway::cli {
namespace {

struct RunRequest {
    bool is_quiet = false;
    bool is_fast = false;
    bool classifies = false;
    bool unfolds_libraries = false;
    bool logs_system_calls = false;
    bool logs_bindings = false;
    TimingRequest timing;
    std::string json;
    std::string trace;
    std::string profile;
    std::string svg;

    bool wants_text() const { return !is_quiet && json != "-"; }
};

void add_options(Options& options, RunRequest& request) {
    options.flag("-q,--quiet", request.is_quiet, tr("Print no report"));
    options.flag("--fast", request.is_fast, tr("Model no caches or TLBs"));
    options.flag("--classify", request.classifies, tr("Split misses into cold, conflict and capacity"));
    options.flag("--library", request.unfolds_libraries, tr("List library functions one by one"));
    options.flag("--syscalls", request.logs_system_calls, tr("Log each system call, as strace does"));
    options.flag("--bindings", request.logs_bindings, tr("Log each symbol as the dynamic loader binds it"));
    request.timing.add_to(options);
    options.json(request.json);
    options.output("--trace", "FILE", FileKind::MemoryTrace, request.trace,
                   tr("Write every memory access, as valgrind's lackey does"));
    options.output("--profile", "FILE", FileKind::Profile, request.profile,
                   tr("Write a profile for callgrind_annotate and KCachegrind"));
    options.output("--svg", "FILE", FileKind::Picture, request.svg, tr("Draw the speed-up, for a list of --cores"));
}

// One run of a machine, under the lenses that were asked for.
class Run : ObservedRun {
public:
    Run(const RunRequest& request, const RunPlan& plan)
        : ObservedRun(plan, request.unfolds_libraries), request_(request) {
        lenses_.add(log_);
        lenses_.add(faults_);
        lenses_.add(processes_);
        lenses_.add(start_up_);
        if ((request.wants_text() || !request.json.empty()) && !request.timing.is_timed) {
            lenses_.add(sharing_);
            lenses_.add(waits_);
        }
        if (!request.trace.empty()) {
            trace_file_.emplace(request.trace);
            add_reader(trace_.emplace([this](std::string_view lines) { trace_file_->write(lines); }));
        }
        if (request.timing.is_timed)
            add_reader(timing_.emplace(inspector_, core_or_default(plan.core), request.timing.only));
        if (request.logs_bindings) {
            add_reader(
                binding_lens_.emplace(inspector_, log_, [this](const Binding& binding) { log_binding(binding); }));
        }
        if (!request.profile.empty()) lenses_.add(call_graph_.emplace(inspector_));
        if (request.logs_system_calls) {
            const auto write = [this](const std::string& line) { host_.write_output(StandardStream::Errors, line); };
            lenses_.add(system_calls_.emplace(inspector_, write));
        }
    }

    int run_and_report() {
        const Outcome outcome = run_in_slices();
        log_.flush();
        if (system_calls_) system_calls_->finish();
        if (binding_lens_) finish_bindings();
        host_.erase_progress();
        host_.release_terminal();

        // A trace that cannot be written stops the run, which then has nothing to report.
        const bool has_failed = trace_ && trace_->wants_stop();
        const RunReport report = gather(outcome);
        if (!has_failed) print(report);
        world_.save(machine_);
        if (trace_) {
            trace_->finish();
            trace_file_->commit();
        }
        if (!request_.json.empty()) write_json(request_.json, to_json(report));
        if (call_graph_) {
            const std::string command = join(plan_.program.arguments, " ");
            write_file(request_.profile, to_callgrind(report.profile, call_graph_->finish(), command, inspector_));
        }
        return report.exit_status();
    }

    void run_silently(const UseOfRun& use) {
        host_.swallow_output();
        const Outcome outcome = run_in_slices();
        log_.flush();
        host_.erase_progress();
        world_.save(machine_);
        if (outcome == Outcome::Interrupted) throw EarlyExit{128 + SIGINT};
        use(gather(outcome), host_.swallowed());
    }

private:
    template <typename Lens>
    void add_reader(Lens& lens) {
        log_.add(lens);
        lenses_.add(lens);
    }

    void log_binding(const Binding& binding) {
        constexpr size_t most_kept = 100'000;
        if (bindings_.size() < most_kept) bindings_.push_back(binding);
        if (binding.is_internal && !request_.unfolds_libraries) {
            folded_bindings_++;
        } else {
            host_.write_output(StandardStream::Errors, render(binding, Style::of(stderr)));
        }
    }

    void finish_bindings() {
        std::string text;
        if (bindings_.empty()) text = tr("No symbol was bound. A static program has no dynamic loader.");
        if (folded_bindings_ > 0)
            text = tr("{} more were bound for library and start-up code (--library).", folded_bindings_);
        if (!text.empty()) host_.write_output(StandardStream::Errors, text + '\n');
    }

    Outcome run_in_slices() { return run_to_end(timing_ ? 5'000'000 : 20'000'000, !request_.is_quiet); }

    // Reading the C library's symbols takes a good part of a short run's time, and its report would not show them.
    bool needs_library_names() const {
        constexpr u64 short_run = 5'000'000;
        return request_.unfolds_libraries || !request_.json.empty() || call_graph_ || timing_ ||
               instructions() > short_run || machine_.hardware().bus.is_in_use();
    }

    RunReport gather(Outcome outcome) {
        RunReport report = begin_report(machine_, outcome);
        report.program = plan_.program.name;
        report.machine = plan_.machine_name;
        report.processes = processes_.finish();
        report.never_started = start_up_.never_started;
        report.diagnostics = faults_.diagnostics();
        if (request_.is_quiet && request_.json.empty() && request_.profile.empty()) return report;

        report.cores.sharing = sharing_.finish();
        report.cores.waits = waits_.finish();
        if (binding_lens_) report.bindings = std::move(bindings_);
        if (timing_) report.timing = timing::make_report(*timing_, inspector_);
        report.profile = take_profile(engine_, inspector_,
                                      {needs_library_names(), timing_ ? &report.timing->by_instruction : nullptr});
        explain_early_end(inspector_, outcome, report.diagnostics);
        return report;
    }

    // A crash that comes of srand(time(NULL)) would be gone on the next try.
    std::string tell_how_to_repeat(const RunReport& report, const TextOptions& options) const {
        const bool is_of_today = !plan_.machine.kernel.start_date && date_seen_by_guest(machine_.kernel());
        if (report.diagnostics.empty() || !is_of_today) return "";
        return fmt::format("\n{}\n  cutaway run {}\n",
                           options.style.note(tr("The program read the date. This repeats the run:")),
                           printable(join_for_shell(words_to_repeat(plan_, machine_))));
    }

    void print(const RunReport& report) {
        const TextOptions options = {Style::of(stderr), report_width(), request_.unfolds_libraries};
        std::string text;
        if (request_.wants_text()) {
            text = render(report, options) + tell_how_to_repeat(report, options);
        } else {
            // What Cutaway lacks is never passed over in silence.
            for (const Diagnostic& diagnostic : report.diagnostics) {
                if (diagnostic.severity == Diagnostic::Severity::Unsupported) text += render(diagnostic, options);
            }
        }
        std::fwrite(text.data(), 1, text.size(), stderr);
    }

    const RunRequest& request_;
    InstructionLog log_{inspector_};
    FaultLens faults_{inspector_};
    ProcessLens processes_{inspector_};
    StartUpLens start_up_{machine_.kernel()};
    SharingLens sharing_{inspector_};
    WaitLens waits_{inspector_};
    std::optional<OutputFile> trace_file_;
    std::optional<TraceLens> trace_;
    std::optional<CallGraphLens> call_graph_;
    std::optional<SystemCallLog> system_calls_;
    std::optional<timing::TimingLens> timing_;
    std::optional<BindingLens> binding_lens_;
    std::vector<Binding> bindings_;
    u64 folded_bindings_ = 0;
};

// The out-of-order core is the model of one core, so the threads of a timed run take turns on it.
void keep_to_one_core(RunPlan& plan) {
    if (plan.replays || !plan.schedule.empty()) return;
    if (!plan.given_cores.empty() && plan.machine.cores > 1)
        throw Error(tr("--timing models one core. Leave out --timing or --cores."));
    plan.machine.cores = 1;
    if (!plan.recording) return;
    Recording on_one_core = *plan.recording;
    on_one_core.machine.cores = 1;
    plan.recording = std::make_shared<Recording>(std::move(on_one_core));
}

void refuse_for_curve(const RunRequest& request) {
    if (request.timing.is_timed || request.logs_system_calls || request.logs_bindings || !request.trace.empty() ||
        !request.profile.empty()) {
        throw Error(
            tr("--timing, --syscalls, --bindings, --trace and --profile are for one run. Give --cores one number."));
    }
}

}  // namespace

void TimingRequest::add_to(Options& options) {
    const auto choose = [this](const std::string& function) {
        only.push_back(function);
        is_timed = true;
    };
    options.flag("--timing", is_timed, tr("Time it on an out-of-order core, and explain the hot loops"));
    options.value("--only", "FUNCTION", choose,
                  tr("Time just this function, and run the rest at full speed; may be repeated"));
}

void run_silently(RunPlan plan, const TimingRequest& timing, const UseOfRun& use) {
    // Nobody would see the guest ask for what it waits to have typed.
    KernelOptions& kernel = plan.machine.kernel;
    const bool has_input = !kernel.stdin_file.empty() || kernel.script || plan.recording || plan.fixed_streams;
    if (!has_input && isatty(STDIN_FILENO) != 0) kernel.stdin_file = "/dev/null";
    if (timing.is_timed) keep_to_one_core(plan);
    const RunRequest request = {.timing = timing, .json = "-"};
    Run(request, plan).run_silently(use);
}

int run_command(const Arguments& arguments) {
    RunRequest request;
    Options options("cutaway run", "cutaway run --cflags=-O2 matmul.c 256",
                    tr("Runs a program on the simulated machine, and reports on standard error where its time went.\n"
                       "PROGRAM is an executable file, a name on PATH, or C, C++ or assembly sources."));
    add_options(options, request);
    RunPlan plan = ProgramOptions(options, {.takes_list_of_cores = true}).parse(arguments);

    if (request.is_fast && request.classifies) throw Error(tr("--classify needs the caches, which --fast leaves out"));
    if (request.is_fast) plan.machine = without_caches(plan.machine);
    plan.machine.hierarchy.classify_misses = request.classifies;
    if (plan.given_cores.size() > 1) {
        refuse_for_curve(request);
        return measure_speed_up(plan, request.json, request.svg);
    }
    if (!request.svg.empty()) throw Error(tr("--svg draws the speed-up. Give --cores a list, such as 1,2,4,8."));
    if (request.timing.is_timed) keep_to_one_core(plan);
    return Run(request, plan).run_and_report();
}

}  // namespace cutaway::cli
