#include "cli/program_options.h"

#include <utility>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/output_file.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "lenses/check/source/checked_build.h"
#include "lenses/races/instrument/atomic_marks.h"
#include "machine/native_flags.h"

namespace cutaway::cli {
namespace {

constexpr u64 least_ram = 1 << 20;
constexpr u64 most_memory = u64{1} << 40;
constexpr u64 most_processes = 30'000;
constexpr u64 script_size_limit = 16 << 20;

// A pipe cannot be read again, so in a command that repeats a run this stands for it.
constexpr const char* same_input = "THE-SAME-INPUT";

// A command that models the caches would otherwise interleave the threads by their cycles.
bool needs_pace_to_repeat(const RunPlan& plan, const Machine& machine) {
    const Hardware& hardware = machine.hardware();
    return hardware.core_count() > 1 && last_pid(machine.kernel()) != first_pid && !plan.replays &&
           !hardware.hierarchy.config().is_modelled() && plan.machine.kernel.pace == CorePace::Cycles;
}

// The checker's own build has the marks of atomic operations too. But its instructions lie elsewhere, so a schedule
// that names one needs the build that was searched.
void choose_build(CompileOptions& compiler, const RunNeeds& needs, const std::optional<std::string>& schedule_text) {
    const explore::Schedule schedule = schedule_text ? explore::parse_schedule(*schedule_text) : explore::Schedule();
    const auto names_instruction = [](const explore::Segment& segment) { return segment.offset.has_value(); };
    if (needs.is_checked() && !needs.marks_atomics && std::ranges::none_of(schedule.segments, names_instruction)) {
        compiler.compile = check::compile_with_checks;
    } else if (needs.marks_atomics || schedule.has_atomic_marks) {
        compiler.compile = races::compile_with_atomic_marks;
    }
}

}  // namespace

Arguments words_to_repeat(const RunPlan& plan, const Machine& machine) {
    if (!plan.record_path.empty()) return {plan.record_path};
    const KernelOptions& kernel = plan.machine.kernel;
    Arguments words;
    if (const std::optional<Nanoseconds> date = date_seen_by_guest(machine.kernel()); date && !kernel.start_date) {
        words = {"--date", format_date(*date)};
    }
    if (needs_pace_to_repeat(plan, machine)) words.insert(words.end(), {"--pace", "instructions"});
    const bool has_input = plan.replays || plan.fixed_streams || kernel.script || !kernel.stdin_file.empty() ||
                           std::ranges::count(plan.words, same_input) > 0;
    const std::optional<std::string> file = has_input ? std::nullopt : redirected_input();
    if (file && !std::filesystem::is_empty(*file)) {
        words.insert(words.end(), {"--stdin", std::filesystem::proximate(*file)});
    } else if (!has_input && has_read_piped_input(machine.kernel())) {
        words.insert(words.end(), {"--stdin", same_input});
    }
    extend(words, plan.words);
    return words;
}

// A program built elsewhere has options of its own, which may well be spelt like ours. But --sandbox is there to
// protect the user's files, so it is never handed over in silence.
void refuse_misplaced_options(const Options& options, const Arguments& words) {
    if (options.has_separator() || words.empty()) return;
    const size_t sources = count_sources(words);
    const size_t first = std::max<size_t>(sources, 1);
    for (size_t index = first; index < words.size() && words[index] != "--"; index++) {
        const std::string& word = words[index];
        const bool is_ours = sources > 0 && (options.is_long_option(word) || is_surely_compiler_flag(word));
        if (!is_ours && word != "--sandbox") continue;
        throw Error(
            tr("{0}: Cutaway's options and the compiler's go before {1}. If it is for the program, put -- "
               "straight after {2}.",
               printable(word), printable(words[0]), printable(words[first - 1])));
    }
}

ProgramOptions::ProgramOptions(Options& options, const RunNeeds& needs)
    : options_(options), needs_(needs), hierarchy_(options) {
    hierarchy_.add_isa(options);
    hierarchy_.add_cores(options);
    add_memory_options();
    add_kernel_options();
    add_program_options();
    options.heading(tr("For work on Cutaway itself"));
    options.flag("--interpret", interprets_, tr("Never compile the guest's code; the results are the same"));
    options.flag("--perf-map", writes_perf_map_, tr("Name compiled code for Linux perf"));
}

void ProgramOptions::add_program_options() {
    const auto add_flags = [this](const std::string& flags) { extend(compiler_.flags, split_words(flags)); };
    const auto add_variable = [this](const std::string& setting) {
        if (setting.find('=', 1) == std::string::npos) throw Error(tr("'{}' is not NAME=VALUE", printable(setting)));
        environment_.push_back(setting);
    };
    options_.heading(tr("The program"));
    options_.value("--cflags", "FLAGS", add_flags,
                   tr("More flags for compiling sources; the usual ones, such as -O2, can stand alone"));
    options_.flag("--m32", compiler_.is_32_bit, tr("Compile sources for IA32"));
    options_.value("--env", "NAME=VALUE", add_variable, tr("Set a variable for the guest alone, such as LD_PRELOAD"));
    options_.text("--stdin", "FILE", machine_.kernel.stdin_file, tr("The guest's standard input"));
    options_.text("--script", "FILE", script_, tr("Drive the guest's terminal from a Shell Lab trace"));
    options_.output("--record", "FILE", FileKind::Recording, record_path_,
                    tr("Save the run; FILE then stands for PROGRAM, on any computer"));
    options_.flag("--sandbox", machine_.kernel.sandbox,
                  tr("Let it read only system folders and this one, and keep its writes in memory"));
}

void ProgramOptions::add_memory_options() {
    options_.size("--ram", machine_.ram_bytes, tr("Simulated RAM (default {})", format_size(machine_.ram_bytes)));
    options_.size("--swap", machine_.kernel.swap_bytes, tr("Simulated swap space (default none)"));
}

void ProgramOptions::add_kernel_options() {
    options_.heading(tr("The kernel"));
    options_.number("--seed", machine_.kernel.seed, tr("Choose another pattern of preemption"));
    const auto set_pace = [this](const std::string& pace) {
        if (pace != "cycles" && pace != "instructions")
            throw Error(tr("it must be {} or {}", "cycles", "instructions"));
        machine_.kernel.pace = pace == "cycles" ? CorePace::Cycles : CorePace::Instructions;
    };
    options_.value("--pace", "cycles|instructions", set_pace,
                   tr("What keeps the cores in step; instructions gives the run that check and --fast have"));
    options_.value(
        "--schedule", "TEXT", [this](const std::string& text) { schedule_ = text; },
        tr("Replay a schedule that 'cutaway explore' printed; writes to files stay in memory"));
    options_.value(
        "--date", "DATE", [this](const std::string& text) { date_ = parse_date(text); },
        tr("The guest's starting date, as in 2030-01-01T08:00Z (default: now, but 2030 in a sandbox or a search)"));
    options_.flag("--aslr", machine_.kernel.aslr, tr("Randomise addresses, by the seed"));
    options_.number("--max-instructions", max_instructions_, tr("End the run after this many instructions"));
    options_.number("--max-processes", max_processes_,
                    tr("Make fork fail beyond this many (default {})", max_processes_));
}

void ProgramOptions::describe_machine(RunPlan& plan) const {
    if (machine_.ram_bytes < least_ram || machine_.ram_bytes > most_memory) {
        throw Error(tr("--ram must be between {} and {}", format_size(least_ram), format_size(most_memory)));
    }
    if (machine_.kernel.swap_bytes > most_memory)
        throw Error(tr("--swap must be at most {}", format_size(most_memory)));
    if (max_processes_ < 1 || max_processes_ > most_processes) {
        throw Error(tr("--max-processes must be between 1 and {}", most_processes));
    }
    const MachineFile file = hierarchy_.machine();
    plan.machine_name = file.name;
    plan.core = file.core;
    plan.machine = machine_;
    plan.machine.kernel.max_processes = max_processes_;
    plan.machine.kernel.keeps_writes_in_memory = needs_.common_input != nullptr;
    const bool must_repeat = machine_.kernel.sandbox || needs_.common_input != nullptr;
    plan.machine.kernel.start_date = must_repeat ? date_.value_or(fixed_date) : date_;
    plan.machine.isa = file.isa;
    plan.machine.cores = file.cores;
    plan.given_cores = hierarchy_.given_cores();
    if (plan.given_cores.size() > 1 && !needs_.takes_list_of_cores)
        throw Error(tr("--cores: give one number here. 'cutaway run' takes a list."));
    plan.machine.hierarchy = file.hierarchy;
    plan.machine.advertised_caches = plan.machine.hierarchy.caches;
}

// The caches change nothing that one thread can see, so a recording can be tried on other ones.
void ProgramOptions::plan_replay(RunPlan& plan, const Arguments& words) const {
    const KernelOptions& kernel = machine_.kernel;
    const MachineOptions usual;
    const bool changes_run = machine_.ram_bytes != usual.ram_bytes || kernel.swap_bytes != 0 || kernel.seed != 0 ||
                             kernel.aslr || kernel.sandbox || max_processes_ != usual.kernel.max_processes ||
                             !kernel.stdin_file.empty() || !script_.empty() || !compiler_.flags.empty() ||
                             compiler_.is_32_bit || !environment_.empty() || !record_path_.empty() || date_ ||
                             kernel.pace != usual.kernel.pace;
    if (changes_run || words.size() > 1) {
        throw Error(
            tr("{}: a recording has its own arguments, input, memory and kernel options. Only the caches and "
               "--max-instructions can be changed.",
               printable(words[0])));
    }
    plan.recording = std::make_shared<Recording>(read_recording(words[0]));
    plan.replays = true;
    const Recording& recording = *plan.recording;
    if (hierarchy_.given_isa().value_or(recording.machine.isa) != recording.machine.isa) {
        throw Error(tr("{}: it was recorded with --isa {}, and would run otherwise on another processor.",
                       printable(words[0]), name_of(recording.machine.isa)));
    }
    if (!plan.given_cores.empty() && plan.given_cores != std::vector{recording.machine.cores}) {
        throw Error(tr("{}: it was recorded with --cores {}, and would run otherwise on another number.",
                       printable(words[0]), recording.machine.cores));
    }
    const HierarchyConfig given = std::exchange(plan.machine, recording.machine).hierarchy;
    if (hierarchy_.are_given()) {
        plan.machine.hierarchy = given;
        plan.may_go_differently = recording.machine.needs_caches && given != recording.machine.hierarchy;
    } else {
        plan.machine_name = recording.machine_name;
    }
    plan.launch = recording.launch;
    plan.program = {.path = words[0], .arguments = recording.launch.arguments, .name = recording.program_name};
    if (recording.is_cut) plan.max_instructions = std::min(plan.max_instructions, recording.instructions);
}

RunPlan ProgramOptions::parse(const Arguments& arguments) {
    const Arguments words = options_.parse_up_to_program(arguments, tr("PROGRAM [ARGS...]"));
    refuse_misplaced_options(options_, words);
    if (hierarchy_.given_cores().size() > 1) needs_.common_input = &input_of_all_runs_;
    choose_build(compiler_, needs_, schedule_);
    RunPlan plan = {.engine = {.compiles = !interprets_, .accelerator = {.writes_perf_map = writes_perf_map_}},
                    .max_instructions = max_instructions_,
                    .outputs = options_.outputs(),
                    .words = options_.given_since(first_option_)};
    if (options_.has_separator()) plan.words.emplace_back("--");
    extend(plan.words, words);
    describe_machine(plan);
    if (!words.empty() && is_recording(words[0])) {
        plan_replay(plan, words);
    } else {
        plan_run(plan, words);
    }
    if (schedule_) follow_schedule(plan, *schedule_, whole_input());
    return plan;
}

std::shared_ptr<WholeInput> ProgramOptions::whole_input() const {
    if (needs_.common_input == nullptr) return standard_input();
    if (!*needs_.common_input) *needs_.common_input = standard_input();
    return *needs_.common_input;
}

void ProgramOptions::plan_input(RunPlan& plan) const {
    KernelOptions& kernel = plan.machine.kernel;
    std::string& file = kernel.stdin_file;
    if (!script_.empty()) {
        if (!file.empty()) throw Error(tr("--stdin and --script both give the guest's input; choose one"));
        kernel.script = parse_script(read_file(script_, script_size_limit), script_);
    }
    // The machine has devices of its own, such as /dev/zero.
    std::error_code failure;
    if (!file.empty() && is_stream(file) && !std::filesystem::is_character_file(file, failure)) {
        const std::optional<std::string> regular = file_behind(file);
        const auto word = std::ranges::find(plan.words, file);
        if (word != plan.words.end()) *word = regular.value_or(same_input);
        if (regular) {
            file = *regular;
        } else if (needs_.keeps_own_input) {
            plan.input_folder = std::make_shared<TemporaryFolder>();
            file = copy_stream(file, *plan.input_folder);
        } else {
            redirect_input(std::exchange(file, ""));
        }
    }
    if (needs_.common_input == nullptr) return;
    if (file.empty() && !kernel.script && !schedule_) file = redirected_input().value_or("");
    plan.fixed_streams = {.input = whole_input()};
}

void ProgramOptions::plan_run(RunPlan& plan, const Arguments& words) const {
    CompileOptions compiler = compiler_;
    compiler.flags = aimed_at(plan.machine.isa, compiler.flags);
    plan.program = prepare_program(words, compiler);
    plan.is_built_with_marks = !plan.program.sources.empty() && compiler.compile == races::compile_with_atomic_marks;
    plan.is_built_for_schedule =
        !plan.program.sources.empty() && schedule_ && compiler.compile != check::compile_with_checks;
    plan_input(plan);
    plan.launch = launch_as_user(plan.program.path, plan.program.arguments);
    for (const std::string& setting : environment_) {
        const std::string name = setting.substr(0, setting.find('=') + 1);
        std::erase_if(plan.launch.environment, [&](const std::string& other) { return other.starts_with(name); });
        plan.launch.environment.push_back(setting);
    }
    if (!record_path_.empty()) {
        plan.record_path = record_path_;
        plan.recording =
            std::make_shared<Recording>(Recording{plan.program.name, plan.machine_name, plan.machine, plan.launch});
    }
}

}  // namespace cutaway::cli
