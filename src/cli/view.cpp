// cutaway view: shows a run in the browser, to be explored in both directions.
#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "cli/checked_run.h"
#include "cli/commands.h"
#include "cli/page_options.h"
#include "cli/piped_input.h"
#include "cli/world.h"
#include "host/typed_host.h"
#include "view/program/program_page.h"

namespace cutaway::cli {
namespace {

// `cutaway view --cpu pipe sum.ys` shows that file, but `cutaway view cat sum.ys` shows cat.
std::string first_operand(const Arguments& arguments) {
    constexpr std::array flags = {"--",      "--no-open",   "--aslr",     "--sandbox",   "--m32",
                                  "--check", "--interpret", "--perf-map", "--checkheap", "--export-instructions",
                                  "--timing"};
    for (size_t index = 0; index < arguments.size(); index++) {
        const std::string_view before = index > 0 ? std::string_view(arguments[index - 1]) : "";
        const bool is_flag =
            std::ranges::count(flags, before) > 0 || (is_compiler_flag(before) && !takes_next_word(before));
        const bool is_value = before.starts_with('-') && !is_flag && before.find('=') == before.npos;
        if (!arguments[index].starts_with('-') && !is_value) return arguments[index];
    }
    return "";
}

// What follows the operand is the program's own.
bool has_option(const Arguments& arguments, const std::string& operand, const std::string& name) {
    return std::any_of(arguments.begin(), std::ranges::find(arguments, operand),
                       [&](const std::string& word) { return word == name || word.starts_with(name + '='); });
}

// As the debug information has it.
std::string whole_path(const std::string& source) {
    const char* shells = std::getenv("PWD");  // the compiler prefers this name, which may go through symbolic links
    std::error_code failure;
    const fs::path here = shells != nullptr && fs::equivalent(shells, ".", failure) ? shells : fs::current_path();
    return (here / source).lexically_normal();
}

// The user's files are never written. Edited ones are compiled from copies, under the names of the originals.
Program compile_edited(const Program& original, CompileOptions compiler, const view::EditedFiles& edits) {
    const TemporaryFolder copies;
    std::vector<std::string> sources = original.sources;
    std::map<std::string, std::string> originals;
    for (std::string& source : sources) {
        const fs::path path = whole_path(source);
        if (!edits.contains(path)) continue;
        const fs::path folder = copies.path() / std::to_string(originals.size());
        fs::create_directory(folder);
        write_file(folder / path.filename(), edits.at(path));
        const std::string home = path.parent_path();
        compiler.flags.insert(compiler.flags.end(),
                              {"-iquote", home, fmt::format("-ffile-prefix-map={}={}", folder.string(), home)});
        originals[folder / path.filename()] = std::exchange(source, folder / path.filename());
    }
    compiler.is_quiet = true;
    try {
        Program edited = prepare_program(sources, compiler);
        edited.sources = original.sources;
        return edited;
    } catch (const Error& error) {
        std::string message = error.what();
        for (const auto& [copy, source] : originals) {
            replace_all(message, copy, source);
        }
        throw Error(message);
    }
}

// What a run needs for as long as it is shown.
struct Stage {
    explicit Stage(RunPlan run_plan) : plan(std::move(run_plan)) {}

    RunPlan plan;
    TypedHost keyboard;
    World world{plan, keyboard};
    size_t piped_keys_taken = 0;
};

bool has_own_input(const RunPlan& plan) {
    const KernelOptions& kernel = plan.machine.kernel;
    return plan.replays || plan.fixed_streams || kernel.script || !kernel.stdin_file.empty();
}

// A search and its schedules have no keyboard. A script types the same keys, each time that the program waits.
RunPlan with_typed_input(RunPlan plan, const std::vector<std::string>& typed) {
    const auto step_of = [](const std::string& keys) { return ScriptStep{ScriptStep::Kind::Type, keys}; };
    if (!typed.empty()) plan.machine.kernel.script = transformed(typed, step_of);
    return plan;
}

view::Subject make_subject(RunPlan plan, PipedInput& pipe, const std::shared_ptr<view::ChosenRun>& chosen) {
    const auto stage = std::make_shared<Stage>(std::move(plan));
    const RunPlan& run = stage->plan;
    view::Subject subject = {.machine = run.machine,
                             .launch = run.launch,
                             .history = {.engine = run.engine, .max_instructions = run.max_instructions},
                             .host = {stage, &stage->world.host_for_history()},
                             .dram = core_or_default(run.core).dram,
                             .read_source = stage->world.source_reader(),
                             .finish = [stage](History& history) { stage->world.save(history); }};
    if (!has_own_input(run)) {
        // After a schedule, the ordinary run gets its keys again. Those from the pipe are among them.
        if (!chosen->typed.empty()) stage->piped_keys_taken = pipe.as_keys().size();
        stage->keyboard.type_when_wanted(chosen->typed);
        subject.type = [stage, chosen](std::string_view keys) {
            stage->keyboard.type(keys);
            chosen->typed.emplace_back(keys);
        };
        subject.take_piped_keys = [stage, &pipe](std::chrono::milliseconds patience) {
            if (stage->piped_keys_taken == pipe.as_keys().size()) pipe.receive(patience);
            const std::string keys = pipe.as_keys();
            return keys.substr(std::exchange(stage->piped_keys_taken, keys.size()));
        };
    }
    // A recording holds the program and the sources that it was started with.
    if (run.record_path.empty()) {
        std::ranges::transform(run.program.sources, std::back_inserter(subject.editable_files), whole_path);
    }
    return subject;
}

// `cutaway view sort < words` means what --stdin does, and so does a pipe that has soon said all that it has to say.
// Any other pipe leaves the program its terminal, on which the pipe's bytes are typed as they come.
void take_redirected_input(RunPlan& plan, PipedInput& pipe) {
    if (has_own_input(plan)) return;
    std::optional<std::string> input = redirected_input();
    pipe.receive(std::chrono::milliseconds(500), std::chrono::seconds(3));
    if (pipe.has_ended() && !pipe.bytes().empty()) {
        plan.input_folder = std::make_shared<TemporaryFolder>();
        input = plan.input_folder->path() / "input";
        write_file(*input, pipe.bytes());
    }
    if (!input) return;
    plan.machine.kernel.stdin_file = *input;
    if (!plan.recording) return;
    Recording recording = *plan.recording;
    recording.machine = plan.machine;
    plan.recording = std::make_shared<Recording>(std::move(recording));
}

// "12" or "list.c:12"
view::UserBreakpoint parse_line(const std::string& text) {
    const size_t colon = text.rfind(':');
    const u64 line = number_from<u64>(text.substr(colon + 1)).value_or(0);
    if (line == 0) throw Error(tr("'{}' is not a line. Write 12, or list.c:12.", printable(text)));
    return {.file = colon == text.npos ? "" : text.substr(0, colon), .place = line};
}

int view_program(const Arguments& arguments) {
    constexpr u64 from_main = ~u64{0};
    u64 export_from = from_main;
    bool is_checked = false;
    view::ProgramPageOptions request;
    Options options(
        "cutaway view", "cutaway view examples/linked_list.c",
        tr("Runs a program, and shows it in the browser: its source, memory, caches, page tables and kernel\n"
           "at any moment, forwards and back. PROGRAM is an executable file, a name on PATH, or sources."));
    const PageOptions page(options);
    options.value(
        "--line", "[FILE:]N", [&](const std::string& text) { request.opening_line = parse_line(text); },
        tr("Open where this line is first reached"));
    options.text("--show", "PANES", request.opening_panes,
                 tr("Open with these panes, as in --show source,registers,caches"));
    options.flag("--check", is_checked, tr("Mark what 'cutaway check' finds, and tint undefined and invalid bytes"));
    options.number("--finding", request.opening_finding, tr("Check the run, and open at its finding of this number"));
    check::Policy policy;
    const FindingOptions finding_options(options, policy);
    options.number("--export-from", export_from,
                   tr("Export {} steps from this moment, not from main", view::most_exported_steps));
    options.flag("--export-instructions", request.exports_instructions, tr("Export steps by instruction, not by line"));
    bool is_timed = false;  // view_command() has dealt with it
    options.flag("--timing", is_timed, tr("Show its hot loops on the out-of-order core instead"));
    const auto checks = [&] { return is_checked || request.opening_finding > 0 || !finding_options.words().empty(); };
    ProgramOptions program(options, {.keeps_own_input = true, .is_checked = checks});
    RunPlan plan = program.parse(arguments);
    PipedInput pipe;
    take_redirected_input(plan, pipe);

    request.title = plan.program.name;
    request.is_exported = page.exports();
    if (export_from != from_main) request.export_from = export_from;
    const StreamSettings streams = plan.fixed_streams.value_or(StreamSettings{.has_terminal_output = true});
    const auto chosen = std::make_shared<view::ChosenRun>(view::ChosenRun{plan.schedule});
    RunPlan shown = plan;
    request.prepare = [&](const view::EditedFiles& edits) {
        RunPlan edited = plan;
        if (!edits.empty()) {
            edited.program = compile_edited(plan.program, program.compiler(), edits);
            edited.launch.path = edited.program.path;
        }
        if (!edits.empty() || chosen->schedule != plan.schedule) edited.machine.kernel.turns.clear();
        if (!chosen->schedule.empty() && edited.machine.kernel.turns.empty()) {
            edited = with_typed_input(std::move(edited), chosen->typed);
            follow_schedule(edited, chosen->schedule, streams.input);
        }
        shown = edited;
        view::Subject subject = make_subject(std::move(edited), pipe, chosen);
        subject.history.is_thrifty = page.exports();
        subject.is_checked = checks();
        subject.policy = policy;
        subject.race = chosen->race;
        return subject;
    };
    view::Page program_page = view::program_page(request);
    TypedHost host;
    view::add_outcomes(program_page, {[&] { return make_setup(with_typed_input(shown, chosen->typed), streams); },
                                      World(plan, host).source_reader(), chosen});
    page.show(program_page);
    return 0;
}

}  // namespace

int view_command(const Arguments& arguments) {
    const std::string operand = first_operand(arguments);
    if (operand.ends_with(".asm")) return cs107_view_command(arguments);
    if (operand.ends_with(".rep")) return heap_view_command(arguments);
    if (operand.ends_with(".ys") || operand.ends_with(".yo")) return y86_view_command(arguments);
    const bool is_timed = has_option(arguments, operand, "--timing") || has_option(arguments, operand, "--only");
    return is_timed ? view_timing(arguments) : view_program(arguments);
}

}  // namespace cutaway::cli
