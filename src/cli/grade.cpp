// cutaway grade: builds and checks a class's submissions.
#include "grade/grade.h"

#include <unistd.h>

#include <algorithm>
#include <future>
#include <iostream>

#include "base/error.h"
#include "base/messages.h"
#include "base/stop_signals.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/commands.h"
#include "grade/assignment.h"
#include "grade/build.h"
#include "grade/graders.h"
#include "grade/workbench.h"

namespace cutaway::cli {
namespace {

using namespace grade;

constexpr u64 most_graders = 1024;
constexpr int interrupted_status = 130;

struct GradeRequest {
    std::string folder = "grades";
    std::string json;
    u64 jobs = count_cores();
    Remotes remotes;
    bool is_worker = false;
};

void add_options(Options& options, GradeRequest& request) {
    options.text("-o,--out", "FOLDER", request.folder, tr("Where the results go (default {})", request.folder));
    // It may lie in the folder of results, so it can be checked only once that is there.
    options.text("--json", "FILE", request.json, tr("Write the result as JSON; - for standard output"));
    options.number("-j,--jobs", request.jobs, tr("Grade this many at once (default: one for each core)"));
    options.heading(tr("More computers"));
    options.list("--ssh", "[CORES/]HOST", request.remotes.logins,
                 tr("Hand the work to this one, through GNU parallel; repeatable"));
    options.text("--remote-cutaway", "PATH", request.remotes.cutaway, tr("Where Cutaway is on them, if not on PATH"));
    options.flag("--worker", request.is_worker, tr("Be the other end of --ssh"));
}

void warn(const std::string& message) {
    fmt::print(stderr, "{} {}\n", Style::of(stderr).warning("cutaway:"), message);
}

// Runs the work on another thread, and meanwhile shows on a terminal how far it is.
void show_progress_during(const Gradebook& gradebook, const std::function<void()>& work) {
    constexpr std::chrono::milliseconds interval(250);
    constexpr const char* erase_line = "\r\x1b[K";
    const bool has_terminal = tcgetpgrp(STDERR_FILENO) == getpgrp();
    std::future<void> done = std::async(std::launch::async | std::launch::deferred, work);
    while (done.wait_for(interval) == std::future_status::timeout && has_terminal) {
        const std::string line = tr("cutaway: {} of {} graded", gradebook.finished(), gradebook.rows().size());
        fmt::print(stderr, "{}{}", erase_line, Style::of(stderr).faint(line));
    }
    if (has_terminal) std::fputs(erase_line, stderr);
    done.get();
}

void grade_class(const GradeRequest& request, const Assignment& assignment, Gradebook& gradebook,
                 const std::string& tools, const fs::path& cutaway) {
    if (!request.remotes.logins.empty()) {
        std::string complaints;
        show_progress_during(gradebook,
                             [&] { complaints = grade_remotely(assignment, gradebook, tools, request.remotes); });
        const size_t left = gradebook.rows().size() - gradebook.finished();
        if (left > 0 && !is_interrupted()) {
            warn(tr("warning: the other computers left {} ungraded, which this one now does.", left));
        }
        if (!complaints.empty()) warn(tr("GNU parallel said:") + '\n' + complaints);
    }
    show_progress_during(gradebook, [&] { grade_here(assignment, gradebook, cutaway, request.jobs); });
    if (!is_interrupted()) gradebook.settle();
}

// Returns what went wrong, if anything. The rest of the report is still worth showing then.
std::optional<std::string> write_class_list(Gradebook& gradebook) {
    try {
        gradebook.write_class_list();
        return std::nullopt;
    } catch (const Error& error) {
        return error.what();
    }
}

int report(const GradeRequest& request, const Assignment& assignment, Gradebook& gradebook,
           const ResultsFolder& folder) {
    const std::vector<Row>& rows = gradebook.rows();
    const std::optional<std::string> failure = write_class_list(gradebook);
    const size_t to_review =
        std::ranges::count_if(rows, [](const Row& row) { return row.grade && row.grade->needs_review(); });
    if (const std::optional<fs::path>& place = folder.newly_set_aside()) {
        warn(tr("files that may hold your edits were in the way, and are now in {}.", printable(place->string())));
    }
    if (request.json != "-") {
        fmt::print("{}{}\n", summarise(assignment, rows, Style::of(stdout)),
                   tr("Graded: {} of {}. From an earlier run: {}. To review: {}. See {}.", gradebook.finished(),
                      rows.size(), gradebook.reused(), to_review, printable(folder.class_list_path().string())));
    }
    if (!request.json.empty()) write_json(request.json, assignment, rows);
    if (failure) throw Error(*failure);
    if (gradebook.finished() == rows.size()) return to_review > 0 ? 1 : 0;
    warn(tr("interrupted. The same command goes on from here."));
    return interrupted_status;
}

void require_secrets_out_of_sight(const Assignment& assignment, const Arguments& submissions) {
    for (const Check& check : assignment.checks) {
        if (!check.is_hidden) continue;
        require_out_of_sight(assignment.path);
        for (const std::string& file : check.secret_files) {
            require_out_of_sight(assignment.path.parent_path() / file);
        }
    }
    for (const std::string& path : submissions) {
        if (submissions.size() > 1) require_out_of_sight(normal_form(path).parent_path());
    }
}

int grade_all(const GradeRequest& request, const Arguments& words, const fs::path& cutaway) {
    if (words.size() < 2)
        throw Error(tr("name an assignment and at least one submission. See 'cutaway grade --help'."));
    if (request.jobs < 1 || request.jobs > most_graders)
        throw Error(tr("--jobs must be between 1 and {}", most_graders));
    const Assignment assignment = load_assignment(words[0]);
    std::error_code ignored;

    Arguments paths = without_results({words.begin() + 1, words.end()}, request.folder);
    std::erase_if(paths, [&](const std::string& path) { return fs::equivalent(path, words[0], ignored); });
    require_secrets_out_of_sight(assignment, paths);
    require_no_submission_provided(assignment, paths);
    ResultsFolder folder(request.folder, assignment.name);
    const std::vector<Student> students = name_students(assignment, paths, folder.roster());
    rehearse(assignment, cutaway);
    folder.prepare(students);
    if (!request.json.empty() && request.json != "-") check_output(request.json, FileKind::Report, words);

    const std::string tools = describe_tools(cutaway);
    Gradebook gradebook(assignment, tools, folder, students);
    grade_class(request, assignment, gradebook, tools, cutaway);
    return report(request, assignment, gradebook, folder);
}

}  // namespace

int grade_command(const Arguments& arguments) {
    // The words after it are a compiler's, so they must not be parsed as options.
    if (arguments.size() > 3 && arguments[0] == sandbox_option) {
        return build_in_sandbox({arguments.begin() + 3, arguments.end()}, parse_size(arguments[1]).value_or(0));
    }
    GradeRequest request;
    Options options("cutaway grade", "cutaway grade examples/grade/assignment.toml examples/grade/submissions/*",
                    tr("Builds each submission, and runs it in the sandbox against the assignment's checks.\n"
                       "A submission is a folder or a single file, named after its student."));
    add_options(options, request);
    const Arguments words = options.parse(arguments, tr("ASSIGNMENT.toml SUBMISSION..."));
    const fs::path cutaway = fs::read_symlink("/proc/self/exe");
    hold_back_interruptions();
    try {
        if (!request.is_worker) return grade_all(request, words, cutaway);
        serve_jobs(std::cin, cutaway);
        return 0;
    } catch (const Interrupted&) {
        return interrupted_status;
    }
}

}  // namespace cutaway::cli
