// cutaway check: runs a program, and reports its memory errors.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/checked_run.h"
#include "cli/commands.h"
#include "lenses/check/ci/sarif.h"

namespace cutaway::cli {
namespace {

constexpr u64 highest_status = 255;

struct CheckRequest {
    check::Policy policy;
    bool is_quiet = false;
    bool unfolds_libraries = false;
    u64 error_status = 1;
    std::string json;
    std::string log;
    std::string sarif;
    std::string new_suppressions;
};

void add_options(Options& options, CheckRequest& request) {
    options.flag("--keep-going", request.policy.keeps_going, tr("Go on after an invalid write or free"));
    options.flag("-q,--quiet", request.is_quiet, tr("Print nothing if the program was checked and nothing is found"));
    options.number("--error-exitcode", request.error_status, tr("Exit with this status, not 1, if there are findings"));
    options.flag("--library", request.unfolds_libraries, tr("Show library functions in backtraces"));
    options.json(request.json);
    options.output("--log-file", "FILE", FileKind::CheckLog, request.log,
                   tr("Write the report there, and not to standard error"));
    options.output("--sarif", "FILE", FileKind::Sarif, request.sarif, tr("Write the findings as SARIF 2.1.0"));
    options.output("--write-suppressions", "FILE", FileKind::Suppressions, request.new_suppressions,
                   tr("Write a suppression for each error that is found; implies --keep-going"));
}

// The first line of each file shows the output guard that a later run may replace it.
void write_text(const CheckRequest& request, const check::CheckReport& report) {
    const bool has_news =
        report.verdict() != Verdict::NoneFound || !report.diagnostics.empty() || !report.warnings.empty();
    const bool is_wanted = has_news || !request.is_quiet;
    if (!request.log.empty()) {
        const std::string text = render(report, {.style = Style(), .unfolds_libraries = request.unfolds_libraries});
        write_file(request.log,
                   is_wanted ? fmt::format("# cutaway check {}\n{}", printable(report.program), text) : "");
    } else if (request.json != "-" && is_wanted) {
        const std::string text = render(report, {Style::of(stderr), report_width(), request.unfolds_libraries});
        std::fwrite(text.data(), 1, text.size(), stderr);
    }
}

void write_suppressions(const std::string& file, const check::CheckReport& report) {
    const auto show = [](const check::Suppression& suppression) { return to_text(suppression); };
    write_file(file, fmt::format("# Written by cutaway check for {}\n{}", printable(report.program),
                                 concatenated(report.written_suppressions, show)));
}

}  // namespace

int check_command(const Arguments& arguments) {
    CheckRequest request;
    Options options("cutaway check", "cutaway check list.c",
                    tr("Runs a program, and reports on standard error its overflows, dangling pointers, bad frees,\n"
                       "uninitialised values, leaks and data races. It finds most in a program compiled with -g -O0."));
    add_options(options, request);
    const FindingOptions finding_options(options, request.policy);
    RunPlan plan = ProgramOptions(options, {.is_checked = [] { return true; }}).parse(arguments);
    if (request.error_status > highest_status) throw Error(tr("--error-exitcode: an exit status is at most 255"));
    plan.machine = without_caches(plan.machine);

    // A run with the new suppressions will get past each of these errors, so this one must see what follows them.
    request.policy.writes_suppressions = !request.new_suppressions.empty();
    request.policy.keeps_going |= request.policy.writes_suppressions;

    check::CheckReport report = CheckedRun(plan, request.policy).run(!request.is_quiet);
    const Arguments& shared = finding_options.words();
    report.view_arguments.insert(report.view_arguments.begin(), shared.begin(), shared.end());
    write_text(request, report);
    if (!request.json.empty()) write_json(request.json, report);
    if (!request.sarif.empty()) {
        write_file(request.sarif, to_text(check::to_sarif(report, fs::current_path(), CUTAWAY_VERSION), 1) + '\n');
    }
    if (!request.new_suppressions.empty()) write_suppressions(request.new_suppressions, report);
    return report.exit_status(static_cast<int>(request.error_status));
}

}  // namespace cutaway::cli
