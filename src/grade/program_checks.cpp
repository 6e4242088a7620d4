// The checks that run the program that was built.

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "grade/checks.h"

namespace cutaway::grade {
namespace {

constexpr size_t findings_shown = 5;

ToolResult run_in_sandbox(Workbench& bench, const std::string& command, const Check& check, const Words& options) {
    const Assignment& assignment = bench.assignment();
    const Limits& limits = assignment.limits;
    if (check.command[0].starts_with("./")) bench.require_file(check.command[0].substr(2));
    Words arguments = {"--sandbox",
                       "--machine=" + (assignment.machine_is_file ? bench.give("machine.toml", assignment.machine)
                                                                  : assignment.machine),
                       fmt::format("--ram={}", limits.memory),
                       fmt::format("--max-instructions={}", check.instructions),
                       fmt::format("--max-processes={}", limits.processes),
                       (check.input_is_script ? "--script=" : "--stdin=") + bench.give("input", check.input)};
    extend(arguments, options);
    extend(arguments, {check.command[0], "--"});
    arguments.insert(arguments.end(), check.command.begin() + 1, check.command.end());
    return bench.cutaway({command}, arguments);
}

// One line for each of the first few findings or diagnoses.
std::string list(const Json& findings) {
    std::string lines;
    for (size_t index = 0; index < std::min(findings.size(), findings_shown); index++) {
        const Json& finding = findings[index];
        if (finding.contains("file") && finding["file"].is_string()) {
            lines += fmt::format("{}:{}: ", finding["file"].get<std::string>(), finding["line"].dump());
        }
        lines += finding.value("message", "") + '\n';
    }
    return lines.empty() ? "" : '\n' + excerpt(lines);
}

void require_right_ending(const Json& report, const Check& check) {
    const std::string outcome = report.at("outcome");
    const std::string details = list(report.at("diagnoses"));
    if (outcome == "instruction-limit") {
        throw Failed{tr("It had not ended after {} instructions.", format_count(check.instructions)) + details};
    }
    if (outcome == "blocked") throw Failed{tr("It hangs.") + details};
    if (outcome != "ended") {
        require_nothing_lacking(report);
        throw Undecided{tr("Cutaway could not run it to its end.") + details};
    }

    const Json& exit = report.at("exit");
    if (exit.contains("signal")) throw Failed{tr("It was killed by {}.", exit["signal"].get<std::string>()) + details};
    const u32 status = exit.at("status");
    if (status != check.status) {
        throw Failed{tr("Its exit status is {}, and should be {}.", status, check.status) + details};
    }
}

// The loader ends with 127, before the program's first instruction, if it cannot find or map a library.
void require_loaded(const ToolResult& result) {
    constexpr int loader_failed = 127;
    if (result.status != loader_failed) return;
    for (const char* complaint : {"error while loading shared libraries", "symbol lookup error"}) {
        if (result.errors.find(complaint) == std::string::npos) continue;
        throw Undecided{tr("The program could not be started:") + '\n' + excerpt(result.errors)};
    }
}

// A file that the program could not find may be one that the assignment forgot to provide.
void note_absent_file(Failed& failed, const Json& report, const Check& check) {
    for (const Json& process : report.at("processes")) {
        for (const std::string path : process.at("not_found")) {
            const auto names_it = [&](const std::string& word) { return word.find(path) != std::string::npos; };
            const bool is_named = std::ranges::any_of(check.command, names_it) || names_it(check.input);
            if (path.empty() || failed.obstacle.is_suspect) continue;
            failed.obstacle = {tr("It tried to open {}, and there is no such file.", printable(path)), is_named};
        }
    }
    failed.reason = join_notes(failed.reason, failed.obstacle.cause);
}

// Insists on the right ending and output. Returns the report.
Json require_correct(const ToolResult& result, const Check& check) {
    Json report = read_report(result);
    try {
        require_right_ending(report, check);
        const auto difference = find_difference(result.output, check.allowed_outputs, check.comparison);
        if (difference) throw Failed{*difference};
    } catch (Failed& failed) {
        require_loaded(result);
        require_nothing_lacking(report);
        note_absent_file(failed, report, check);
        throw;
    }
    return report;
}

// A program that does nothing has no memory error and no race either, so it must first do its job.
void require_plain_run(Workbench& bench, const Check& check) {
    require_correct(run_in_sandbox(bench, "run", check, {"--quiet", "--fast"}), check);
}

Words with_options(Words words, const Check& check) {
    extend(words, check.options);
    return words;
}

// What a search says that it did not see, a line for each gap.
std::string list_gaps(const Json& report) {
    std::string lines;
    for (const Json& gap : report.value("gaps", Json::array())) {
        lines += "\n  " + printable(gap.at("explanation").get<std::string>());
    }
    return lines;
}

// A student who chooses the compiler's flags must not be able to hide variables from the checker.
bool hides_variables(const Json& report, const Assignment& assignment, const Check& check) {
    const std::string program = std::filesystem::path(check.command[0]).filename();
    const auto is_in_program = [&](const Json& gap) {
        return gap.at("subject") == "variables" &&
               gap.at("explanation").get<std::string>().find(program) != program.npos;
    };
    return assignment.lets_students_steer_build() && std::ranges::any_of(report.at("gaps"), is_in_program);
}

std::optional<std::string> find_bad_schedule(const Json& report, const Check& check) {
    for (const Json& outcome : report.at("outputs")) {
        const std::string output = outcome.at("stdout");
        if (const auto difference = find_difference(output, check.allowed_outputs, check.comparison)) {
            const std::string schedule = outcome.at("schedule");
            return tr("Under the schedule {} the output is wrong.", schedule) + ' ' + *difference;
        }
    }
    if (report.at("can_hang")) return tr("Under some schedule it hangs. 'cutaway explore' shows how.");
    if (!report.at("races").empty()) return tr("It has a data race. 'cutaway explore' shows where.");
    if (report.at("can_crash")) return tr("Under some schedule it crashes. 'cutaway explore' shows how.");
    return std::nullopt;
}

// Diagnoses lie at different depths in the reports of different commands.
const Json* find_lack(const Json& value) {
    if (!value.is_structured()) return nullptr;
    if (value.is_object() && value.contains("severity") && value["severity"] == "unsupported") return &value;
    for (const Json& part : value) {
        if (const Json* lack = find_lack(part)) return lack;
    }
    return nullptr;
}

// A student's #line can make any function look like a header's, so only the file that holds the code counts.
bool is_in_shared_library(const Json& function) {
    const std::string binary = function.at("binary");
    return function.at("library") && (binary.empty() || binary.find(".so") != std::string::npos);
}

// The sum over all functions, or the machine's own total, which also has what no function is charged with.
u64 measure(const Json& report, const Check& check) {
    if (check.counts_library && report.contains(check.measure)) return report[check.measure];
    u64 sum = 0;
    for (const Json& function : report.at("functions")) {
        if (check.counts_library || !is_in_shared_library(function)) sum += function.at(check.measure).get<u64>();
    }
    return sum;
}

std::string costliest_line(const Json& report, const Check& check) {
    const Json& lines = report.at("lines");
    const auto cost = [&](const Json& line) { return line.at(check.measure).get<u64>(); };
    const auto worst = std::ranges::max_element(lines, {}, cost);
    if (worst == lines.end()) return "";
    return '\n' + tr("The costliest line is {}:{}, with {}.", printable(worst->at("file").get<std::string>()),
                     worst->at("line").dump(), format_count(cost(*worst)));
}

std::string format_figure(double figure) {
    return figure == std::floor(figure) ? format_count(static_cast<u64>(figure)) : fmt::format("{:g}", figure);
}

}  // namespace

Json read_report(const ToolResult& result) {
    Json report = Json::parse(result.report, nullptr, false);
    if (report.is_object()) return report;
    if (result.errors.empty()) throw Undecided{tr("Cutaway ended with status {} and no report.", result.status)};
    throw Undecided{tr("The check could not be carried out:") + '\n' + excerpt(result.errors)};
}

Mark mark_on(const Scale& scale, double figure, const std::string& finding, bool more_is_better) {
    const std::string full = format_figure(scale.full_at);
    const std::string zero = format_figure(scale.zero_at);
    if (scale.full_at == scale.zero_at) {
        const bool is_enough = more_is_better ? figure >= scale.full_at : figure <= scale.full_at;
        const std::string rule = more_is_better ? tr("It must be at least {}.", full) : tr("The limit is {}.", full);
        return {is_enough ? 1.0 : 0.0, finding + ' ' + rule};
    }
    return {std::clamp((figure - scale.zero_at) / (scale.full_at - scale.zero_at), 0.0, 1.0),
            finding + ' ' + tr("{} earns all the points, and {} none.", full, zero)};
}

void require_nothing_lacking(const Json& report) {
    if (const Json* lack = find_lack(report)) {
        throw Undecided{tr("It uses something that Cutaway lacks:") + list(Json::array({*lack}))};
    }
}

ToolResult run_program_tool(Workbench& bench, const Check& check) {
    switch (check.kind) {
    case Check::Kind::Memory: return run_in_sandbox(bench, "check", check, check.options);
    case Check::Kind::Schedules:
        return run_in_sandbox(bench, "explore", check, with_options({"--max-seconds=0", "--jobs=1"}, check));
    case Check::Kind::Budget: return run_in_sandbox(bench, "run", check, with_options({"--quiet"}, check));
    default: return run_in_sandbox(bench, "run", check, with_options({"--quiet", "--fast"}, check));
    }
}

Mark check_output(Workbench& bench, const Check& check) {
    require_correct(run_program_tool(bench, check), check);
    return {};
}

Mark check_memory(Workbench& bench, const Check& check) {
    require_plain_run(bench, check);
    const Json report = read_report(run_program_tool(bench, check));
    const bool has_seen_enough = report.at("complete") && !hides_variables(report, bench.assignment(), check);
    if (report.at("verdict") == name_of(Verdict::NoneFound) && has_seen_enough) {
        const std::string gaps = list_gaps(report);
        return {.comment = gaps.empty() ? "" : tr("No memory error was found, but not all could be checked:") + gaps};
    }
    require_nothing_lacking(report);
    if (report.at("verdict") == name_of(Verdict::Found)) {
        const Json& findings = report.at("findings");
        const auto is_race = [](const Json& finding) { return finding.at("kind") == "data-race"; };
        const std::string fault = std::ranges::all_of(findings, is_race)
                                      ? tr("It has a data race. 'cutaway check' tells more.")
                                      : tr("It misuses memory. 'cutaway check' tells more.");
        throw Failed{fault + list(findings)};
    }
    throw Undecided{tr("Its use of memory could not be checked:") + list_gaps(report) + list(report.at("diagnoses"))};
}

Mark check_schedules(Workbench& bench, const Check& check) {
    require_plain_run(bench, check);
    const Json report = read_report(run_program_tool(bench, check));
    const std::optional<std::string> flaw = find_bad_schedule(report, check);
    if (flaw || !report.at("complete")) require_nothing_lacking(report);
    if (flaw) throw Failed{*flaw};

    // A search that the assignment lets end early must still have seen a whole run, and have ended at a bound.
    const Json& cuts = report.at("cut_by");
    const bool is_bounded = !check.is_exhaustive && !report.at("outputs").empty() &&
                            std::count(cuts.begin(), cuts.end(), "interrupted") == 0;
    if (report.at("complete") || is_bounded) return {};
    throw Undecided{tr("No fault was found, but not every schedule could be tried.") + list_gaps(report)};
}

Mark check_budget(Workbench& bench, const Check& check) {
    const Json report = require_correct(run_program_tool(bench, check), check);
    const u64 figure = measure(report, check);
    const std::string finding = tr("Its count of {} is {}.", check.measure, format_count(figure));
    Mark mark = mark_on(check.scale, static_cast<double>(figure), finding);
    if (mark.share < 1) {
        require_nothing_lacking(report);
        mark.comment += costliest_line(report, check);
    }
    return mark;
}

}  // namespace cutaway::grade
