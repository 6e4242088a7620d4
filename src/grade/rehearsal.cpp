// Tries an assignment before any student is graded by it.
//
// Stand-ins take the place of a submission, so whatever fails here is no student's doing. They define next to nothing,
// so much may fail for that reason alone. Only what would fail for every submission counts as a fault.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "grade/build.h"
#include "grade/checks.h"
#include "grade/grade.h"
#include "program/source_files.h"

namespace cutaway::grade {
namespace {

struct Fault {
    std::string description;
};

// A file that includes a stand-in needs the real thing. This word among the errors shows that one did.
constexpr std::string_view stand_in_mark = "cutaway_stand_in";
constexpr const char* stand_in_header = "#error cutaway_stand_in\n";
constexpr const char* stand_in_source = R"(#if __INCLUDE_LEVEL__ > 0
#error cutaway_stand_in
#endif
#if __has_include(<stdio.h>)
#include <stdio.h>
#endif
__attribute__((weak)) int main(void) { return 0; }
)";
constexpr const char* stand_in_allocator = R"(int mm_init(void) { return 0; }
void *mm_malloc(__SIZE_TYPE__ size) { return 0; }
void mm_free(void *block) {}
void *mm_realloc(void *block, __SIZE_TYPE__ size) { return 0; }
)";
constexpr const char* stand_in_transpose = "void transpose_submit(void) {}\n";
constexpr const char* stand_in_ncopy = "ncopy: ret\nEnd:\n";

Files stand_ins_for_build(const Assignment& assignment) {
    Files files;
    for (std::string name : assignment.submitted) {
        if (name.starts_with("*.") && is_source(name)) name.replace(0, 1, "stand_in");
        if (is_pattern(name)) continue;
        const bool is_c_or_cpp = name.ends_with(".c") || is_cpp_source(name);
        files[name] = is_c_or_cpp ? stand_in_source : is_source(name) ? "" : stand_in_header;
    }
    return files;
}

bool names_students_file(const Assignment& assignment, std::string_view cause) {
    const auto is_taken = [&](std::string_view word) { return assignment.takes(fs::path(word).filename()); };
    return std::ranges::any_of(words_in(cause, std::string(white_space) + ":',"), is_taken);
}

bool would_stop_everyone(const Assignment& assignment, const BuildError& error) {
    switch (error.kind) {
    case BuildError::Kind::BadOption: return true;
    case BuildError::Kind::InFile: return assignment.provides(error.file);
    case BuildError::Kind::Missing:
        if (error.cause.starts_with("ld: cannot find -l")) return true;
        // Under a pattern, a command may well ask for files that only real submissions have.
        if (error.file.empty() && !assignment.build.empty() && std::ranges::any_of(assignment.submitted, is_pattern))
            return false;
        return !names_students_file(assignment, error.cause);
    case BuildError::Kind::Duplicate: return assignment.build.empty();
    case BuildError::Kind::Undefined: return false;
    }
    bug("a kind of error is not judged");
}

// A compiler that is absent is this computer's trouble. Any other such name is most likely mistyped.
void require_installed(const std::string& program) {
    const Words tools = {"gcc", "g++", "cc", "c++", "clang", "clang++", "make"};
    if (program.find('/') != std::string::npos || std::ranges::count(tools, program) != 0) return;
    if (!fs::exists(fs::path("/usr/bin") / program) && !fs::exists(fs::path("/bin") / program)) {
        throw Fault{tr("build: there is no program {} in /usr/bin or /bin", printable(program))};
    }
}

// Returns whether the stand-ins were built.
bool rehearse_build(Workbench& bench) {
    const Assignment& assignment = bench.assignment();
    for (const Words& command : build_commands(bench)) {
        if (command[0].find('/') != std::string::npos && !fs::exists(bench.work_folder() / command[0])) {
            throw Fault{tr("build: there is no program {}", printable(command[0]))};
        }
        const RunResult result = bench.run_build_command(command);
        if (result.status == 0) continue;
        const std::string messages = bench.without_folder(result.errors);
        const std::vector<BuildError> errors = find_build_errors(messages);
        const bool needs_real_work = messages.find(stand_in_mark) != std::string::npos;
        if (met_trouble(result) || needs_real_work || errors.empty()) return false;
        if (!would_stop_everyone(assignment, errors.front())) return false;
        require_working_compiler(bench);
        throw Fault{tr("the build fails whatever is handed in:") + '\n' + excerpt(from_first_error(messages))};
    }
    return true;
}

bool has_flag_like(const Assignment& assignment, const Words& beginnings) {
    return std::ranges::any_of(assignment.compiler_flags, [&](const std::string& flag) {
        return std::ranges::any_of(beginnings, [&](const std::string& start) { return flag.starts_with(start); });
    });
}

void require_program(const Workbench& bench, const Check& check, bool knows_what_is_built) {
    const Assignment& assignment = bench.assignment();
    const std::string& program = check.command[0];
    const std::string name = fs::path(program).lexically_normal();
    const bool names_output = !assignment.build.empty() || has_flag_like(assignment, {"-o"});
    const bool is_built = names_output ? !knows_what_is_built : name == "program";
    for (const std::string& flag : assignment.compiler_flags) {
        const Words without_program = {"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-shared"};
        if (name != "program" || std::ranges::count(without_program, flag) == 0) continue;
        throw Fault{tr("with {} in cflags, the compiler makes no program", flag)};
    }
    const bool is_on_path = program.find('/') == std::string::npos && fs::exists(fs::path("/usr/bin") / program);
    if (is_built || is_on_path || assignment.takes(name) || fs::exists(bench.work_folder() / program)) return;
    throw Fault{tr("it runs {}, which is not built, provided or handed in", printable(program))};
}

// The command gave no report. That is the check's fault if it gives one once the check's own settings are left out.
void blame_settings(const ToolResult& result, const std::function<ToolResult()>& control) {
    constexpr int first_signal_status = 128;
    if (tells_of_trouble(result.errors) || result.status > first_signal_status || control().report.empty()) return;
    throw Fault{tr("Cutaway refuses its settings:") + '\n' + excerpt(result.errors)};
}

// The system's `true` stands in for the program. No program that is linked in the usual way does less.
void rehearse_program_check(Workbench& bench, Check check) {
    constexpr u64 ample_instructions = 1'000'000;
    const Assignment& assignment = bench.assignment();
    const bool has_low_limit = check.instructions < ample_instructions;
    if (check.options.empty() && !check.input_is_script && !has_low_limit) return;

    check.command = {"/usr/bin/true"};
    const ToolResult result = run_program_tool(bench, check);
    if (result.report.empty()) {
        const Check plain = {.kind = check.kind, .command = check.command, .instructions = check.instructions};
        return blame_settings(result, [&] { return run_program_tool(bench, plain); });
    }
    const bool links_as_usual = assignment.build.empty() && !has_flag_like(assignment, {"-static", "-nost"});
    if (!has_low_limit || !links_as_usual) return;
    const Check limited = {.command = check.command, .instructions = check.instructions};
    if (read_report(run_program_tool(bench, limited)).at("outcome") == "instruction-limit") {
        throw Fault{
            tr("even an empty program takes more than its limit of {} instructions", format_count(check.instructions))};
    }
}

Files stand_ins_for_lab(const Check& check, const fs::path& cutaway) {
    const auto standard_design = [&] { return run_limited({.arguments = {cutaway, "y86", "hcl", "pipe"}}).output; };
    Files files;
    for (const std::string& design : check.designs()) {
        files[design] = standard_design();
    }
    switch (check.kind) {
    case Check::Kind::Heap: files[check.file] = stand_in_allocator; break;
    case Check::Kind::Transpose: files[check.file] = stand_in_transpose; break;
    case Check::Kind::Ncopy: files[check.file] = stand_in_ncopy; break;
    default: files[check.file] = standard_design();
    }
    return files;
}

void rehearse_lab_check(const Assignment& assignment, Check check, const fs::path& cutaway) {
    const bool may_be_built = assignment.runs_program() && !assignment.build.empty();
    Files files = stand_ins_for_lab(check, cutaway);
    for (const auto& [name, content] : files) {
        const bool is_elsewhere = fs::path(name).is_absolute() && fs::exists(name);
        if (assignment.takes(fs::path(name).lexically_normal()) || assignment.provides(name) || may_be_built ||
            is_elsewhere)
            continue;
        throw Fault{tr("it needs {}, which submit does not take", printable(name))};
    }
    if (check.options.empty() && check.traces.empty()) return;

    Workbench bench(assignment, files, cutaway);
    const Check plain = {.kind = check.kind, .file = check.file};
    if (check.kind == Check::Kind::Heap) check.options.emplace_back("--cflags=-w");
    // The stand-in registers a single function, so it cannot answer for this option.
    if (std::ranges::any_of(check.options, [](const std::string& word) { return word.starts_with("--function"); })) {
        return;
    }
    const ToolResult result = run_lab_tool(bench, check);
    const std::vector<BuildError> errors = find_build_errors(result.errors);
    const bool needs_real_work = !errors.empty() && errors.front().kind != BuildError::Kind::BadOption &&
                                 !errors.front().cause.starts_with("ld: cannot find -l");
    if (result.report.empty() && !needs_real_work) blame_settings(result, [&] { return run_lab_tool(bench, plain); });
}

// Turns a Fault into an Error. Whatever else goes wrong shows nothing about the assignment.
void look_for_fault(const std::string& place, const std::function<void()>& trial) {
    try {
        trial();
    } catch (const Fault& fault) {
        throw Error(place + fault.description + '\n' + tr("This is a fault of the assignment, so nobody was graded."));
    } catch (const Interrupted&) {
        throw;
    } catch (...) {
        return;
    }
}

}  // namespace

void rehearse(const Assignment& assignment, const fs::path& cutaway) {
    const std::string file = printable(assignment.path.string());
    std::optional<Workbench> bench;
    bool knows_what_is_built = false;
    look_for_fault(file + ": ", [&] {
        if (!assignment.runs_program()) return;
        for (const Words& command : assignment.build) {
            require_installed(command[0]);
        }
        bench.emplace(assignment, stand_ins_for_build(assignment), cutaway);
        const bool is_plain = assignment.build.empty() && assignment.compiler_flags.empty() &&
                              std::ranges::none_of(assignment.provided, is_source, &Files::value_type::first);
        if (is_plain || assignment.lets_students_steer_build()) return;
        knows_what_is_built = rehearse_build(*bench) && !std::ranges::any_of(assignment.submitted, is_pattern);
    });
    for (const Check& check : assignment.checks) {
        look_for_fault(tr("{}: the check '{}': ", file, printable(check.name)), [&] {
            if (!check.runs_program()) return rehearse_lab_check(assignment, check, cutaway);
            if (!bench) return;
            require_program(*bench, check, knows_what_is_built);
            rehearse_program_check(*bench, check);
        });
    }
}

}  // namespace cutaway::grade
