// cutaway explore: lists what a program can do, over all schedules.
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/world.h"
#include "explore/report.h"

namespace cutaway::cli {
namespace {

constexpr u64 most_jobs = 1024;

struct ExploreRequest {
    explore::ExploreOptions search;
    u64 jobs = 0;
    bool has_terminal_output = isatty(STDOUT_FILENO) != 0;
    std::optional<bool> clock_waits;
    bool tells_outputs = false;
    std::string json;
};

// Shells make it hard to type a newline.
std::string unescape(std::string_view text) {
    constexpr std::string_view letters = "ntr\\\"";
    constexpr std::string_view meanings = "\n\t\r\\\"";
    std::string plain;
    for (size_t at = 0; at < text.size(); at++) {
        const size_t index = text[at] == '\\' && at + 1 < text.size() ? letters.find(text[at + 1]) : letters.npos;
        plain += index != letters.npos ? meanings[index] : text[at];
        if (index != letters.npos) at++;
    }
    return plain;
}

bool is_second_of(const std::string& word, std::string_view first, std::string_view second) {
    if (word != first && word != second) throw Error(tr("it must be {} or {}", first, second));
    return word == second;
}

void add_options(Options& options, ExploreRequest& request) {
    using Text = const std::string&;
    explore::Bounds& bounds = request.search.bounds;
    options.value(
        "--can-print", "TEXT", [&](Text text) { request.search.wanted = unescape(text); },
        tr("Say only whether this can be the whole output; \\n is a newline"));
    options.value(
        "--stdout", "pipe|terminal",
        [&](Text kind) { request.has_terminal_output = is_second_of(kind, "pipe", "terminal"); },
        tr("What the output goes to, which decides how stdio buffers (default: as Cutaway's does)"));
    options.value(
        "--timers", "any|idle", [&](Text when) { request.clock_waits = is_second_of(when, "any", "idle"); },
        tr("Whether a sleep or an alarm can end at any point, or only while every thread waits (default: any, but idle "
           "with --script)"));
    options.value(
        "--memory-model", "tso|sc",
        [&](Text model) {
            request.search.memory_model = is_second_of(model, "tso", "sc") ? explore::MemoryModel::SequentialConsistency
                                                                           : explore::MemoryModel::TotalStoreOrder;
        },
        tr("Whether a store can wait in a buffer, as on x86, or reaches memory at once (default: tso)"));
    options.flag("--steps", request.tells_outputs, tr("Tell each output's schedule step by step"));
    options.json(request.json);
    options.heading(tr("Bounds"));
    options.number("--max-seconds", bounds.seconds,
                   tr("Stop after this long; 0 for never (default {})", bounds.seconds));
    options.number("--max-states", bounds.states, tr("Stop after this many states (default {})", bounds.states));
    options.size("--max-memory", bounds.memory, tr("Stop before using more (default {})", format_size(bounds.memory)));
    options.number("--max-outputs", bounds.outputs, tr("Stop after this many outputs (default {})", bounds.outputs));
    options.number("--max-preemptions", bounds.preemptions, tr("Set a running thread aside only this often in a run"));
    options.number("-j,--jobs", request.jobs, tr("Search on this many cores (default all)"));
}

}  // namespace

int explore_command(const Arguments& arguments) {
    ExploreRequest request;
    Options options("cutaway explore", "cutaway explore examples/job_race.c",
                    tr("Tries every order in which a program's processes, threads and signals can take their steps.\n"
                       "It lists each possible output, hang, crash and data race, with a schedule that replays it."));
    add_options(options, request);
    const RunPlan plan = ProgramOptions(options, {.marks_atomics = true}).parse(arguments);
    if (plan.fixed_streams) throw Error(tr("explore tries every schedule. Give --schedule to run, view or debug."));
    if (request.jobs > most_jobs) throw Error(tr("--jobs must be at most {}", most_jobs));

    ProgressHost host;
    explore::ExploreOptions& search = request.search;
    search.jobs = request.jobs;
    search.clock_waits = request.clock_waits.value_or(plan.machine.kernel.script.has_value());
    search.read_source = World(plan, host).source_reader();
    search.on_progress = [&](const explore::Progress& progress) {
        host.show_progress([&](u64 seconds) {
            return tr("cutaway: {} states and {} outputs in {} s", format_count(progress.states),
                      format_count(progress.outputs), seconds);
        });
        return !host.is_interrupted();
    };

    explore::Setup setup = make_setup(plan, {request.has_terminal_output, standard_input()});
    std::vector<std::shared_ptr<Host>> hosts;
    setup.connect = [&hosts, connect = setup.connect] { return hosts.emplace_back(connect()); };
    explore::Exploration result = explore::explore(setup, search);
    result.program = plan.program.name;
    host.erase_progress();

    if (request.json != "-") {
        const TextOptions text = {Style::of(stdout), report_width()};
        fmt::print("{}", render(result, {text, request.tells_outputs, printable(join_for_shell(plan.words))}));
    }
    for (const std::shared_ptr<Host>& each : hosts) {
        if (const auto* real = dynamic_cast<const RealHost*>(each.get())) check_outputs_after_run(plan, *real);
    }
    if (!request.json.empty()) write_json(request.json, to_json(result));
    switch (result.verdict()) {
    case Verdict::Found: return 1;
    case Verdict::CouldNotLook: return could_not_look_status;
    case Verdict::NoneFound: break;
    }
    return 0;
}

}  // namespace cutaway::cli
