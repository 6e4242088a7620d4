#include "grade/workbench.h"

#include <gnu/libc-version.h>

#include "base/error.h"
#include "base/language.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "grade/build.h"
#include "kernel/options.h"

namespace cutaway::grade {
namespace {

constexpr u64 most_tool_output = 16 << 20;

// Raise it whenever the same work could get another grade. What was saved under other rules is then graded again.
constexpr int rules_of_grading = 2;

// A tool that is absent or fails has no version. The checks that need it will say so.
std::string version_of(const std::string& tool) {
    try {
        const std::string output = run_limited({.arguments = {tool, "--version"}}).output;
        return output.substr(0, output.find('\n'));
    } catch (const Error&) {
        return "";
    }
}

void put_file(const fs::path& path, std::string_view content) {
    fs::create_directories(path.parent_path());
    write_file(path, content);
    if (content.starts_with("#!") || content.starts_with("\177ELF")) {
        fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
    }
}

}  // namespace

Workbench::Workbench(const Assignment& assignment, const Files& submission, fs::path cutaway)
    : assignment_(assignment), cutaway_(std::move(cutaway)) {
    for (const char* name : {"work", "given", "tmp"}) {
        fs::create_directory(folder_.path() / name);
    }
    for (const auto& [name, content] : assignment.provided) {
        put_file(work_folder() / name, content);
        file_names_.push_back(name);
    }
    for (const auto& [name, target] : assignment.shortcuts) {
        fs::create_symlink(target, work_folder() / name);
    }
    for (const auto& [name, content] : submission) {
        const fs::path path = work_folder() / fs::path(name).filename();
        if (fs::exists(path)) continue;
        put_file(path, content);
        file_names_.push_back(name);
    }
    std::ranges::sort(file_names_);
}

// The date is fixed, so that __TIME__ is the same in every build.
Words Workbench::environment_for_compiler() const {
    return {system_path, "LC_ALL=C", "SOURCE_DATE_EPOCH=0", "TMPDIR=" + fs::canonical(folder_.path() / "tmp").string()};
}

Words Workbench::in_sandbox(const Words& command) const {
    Words words = {cutaway_, "grade", sandbox_option, std::to_string(assignment_.limits.build_memory), "--"};
    extend(words, command);
    return words;
}

RunResult Workbench::run_build_command(const Words& command) {
    const Limits& limits = assignment_.limits;
    const Confinement confinement(folder_.path(), {});
    LimitedRun run = {.arguments = command,
                      .environment = environment_for_compiler(),
                      .folder = work_folder(),
                      .confinement = &confinement,
                      .cpu_seconds = limits.build_seconds,
                      .memory = limits.build_memory,
                      .file_size = largest_file,
                      .output_size = most_tool_output};
    if (!can_confine()) {
        run.arguments = in_sandbox(command);
        run.cpu_seconds *= sandbox_slowness;
        run.memory = no_limit;
    }
    RunResult result = run_limited(run);
    if (result.ran_out_of_time) throw Undecided{tr("The build took more than {} s.", run.cpu_seconds)};
    remove_links_that_lead_out();
    return result;
}

// A student's Makefile cannot read the answers, but could leave a link to them for a later command to read out.
void Workbench::remove_links_that_lead_out() {
    const std::string bench = fs::canonical(folder_.path());
    std::vector<fs::path> links;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(bench)) {
        if (!entry.is_symlink()) continue;
        std::error_code failure;
        const std::string target = fs::canonical(entry.path(), failure);
        const auto holds_target = [&](std::string_view folder) { return os::is_within(target, folder); };
        if (!holds_target(bench) && !holds_target("/usr")) links.push_back(entry.path());
    }
    for (const fs::path& link : links) {
        fs::remove(link);
    }
}

std::string Workbench::require_file(const std::string& name) const {
    if (!fs::exists(work_folder() / name)) {
        const std::string reason = tr("There is no file {}.", printable(name));
        throw Failed{reason, {reason}};
    }
    return name.starts_with('-') || name.starts_with('@') ? "./" + name : name;
}

std::string Workbench::give(const std::string& name, std::string_view content) {
    write_file(folder_.path() / "given" / name, content);
    return "../given/" + name;
}

void Workbench::take_back_given_files() {
    fs::remove_all(folder_.path() / "given");
    fs::create_directory(folder_.path() / "given");
}

ToolResult Workbench::cutaway(const Words& command, const Words& arguments, Compiles compiles) {
    const Limits& limits = assignment_.limits;
    const std::string report = give("report.json", "");
    LimitedRun run = {.arguments = {cutaway_, "--lang", language_option()},
                      .folder = work_folder(),
                      .cpu_seconds = limits.seconds,
                      .file_size = largest_file,
                      .output_size = command[0] == "run" ? limits.output : std::max(limits.output, most_tool_output)};
    extend(run.arguments, command);
    extend(run.arguments, {"--json", report});
    extend(run.arguments, arguments);

    std::optional<Confinement> confinement;
    if (compiles == Compiles::Yes) {
        Words compiler = {"prlimit", fmt::format("--as={}", limits.build_memory),
                          fmt::format("--cpu={}", std::min(limits.build_seconds, limits.seconds)), "gcc"};
        if (!can_confine()) compiler = in_sandbox({"gcc"});
        run.confinement = &confinement.emplace(folder_.path(), std::vector{cutaway_});
        run.environment = environment_for_compiler();
        run.environment.push_back("CC=" + join_for_shell(compiler));
    }
    ToolResult result = {run_limited(run)};
    if (result.ran_out_of_time) throw Undecided{tr("The check took more than {} s.", limits.seconds)};
    if (result.wrote_too_much) throw Failed{tr("It printed more than the limit of {}.", format_size(run.output_size))};
    result.report = read_file(work_folder() / report, largest_file);
    return result;
}

std::string Workbench::without_folder(std::string text) const {
    replace_all(text, (work_folder() / "").string(), "");
    return text;
}

std::string describe_tools(const fs::path& cutaway) {
    return fmt::format("{} (rules {}), {}, glibc {}", version_of(cutaway), rules_of_grading, version_of("gcc"),
                       gnu_get_libc_version());
}

}  // namespace cutaway::grade
