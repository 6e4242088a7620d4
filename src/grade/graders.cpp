#include "grade/graders.h"

#include <unistd.h>

#include <future>
#include <istream>

#include "base/error.h"
#include "base/language.h"
#include "base/messages.h"
#include "base/stop_signals.h"
#include "base/subprocess.h"
#include "grade/checks.h"
#include "grade/workbench.h"

namespace cutaway::grade {
namespace {

void work_through_tasks(const Assignment& assignment, Gradebook& gradebook, const fs::path& cutaway) {
    try {
        while (const std::optional<Gradebook::Task> task = gradebook.take_task()) {
            gradebook.enter({task->key, grade_submission(assignment, task->submission, cutaway)});
        }
    } catch (const Interrupted&) {
        return;
    }
}

// Each job costs an ssh login and carries the whole assignment, so in a large class it holds several submissions.
void send_jobs(const Assignment& assignment, Gradebook& gradebook, const std::string& tools, int descriptor) {
    constexpr size_t largest_batch = 16;
    constexpr size_t fewest_batches = 32;
    const size_t batch = std::clamp<size_t>(gradebook.rows().size() / fewest_batches, 1, largest_batch);
    Job job = {tools, language_option(), assignment.sources};
    do {
        job.submissions.clear();
        for (std::optional<Gradebook::Task> task; job.submissions.size() < batch && (task = gradebook.take_task());) {
            job.submissions[task->key] = std::move(task->submission);
        }
    } while (!job.submissions.empty() && write_all(descriptor, to_line(job)));
}

void enter_whole_lines(Gradebook& gradebook, std::string& output) {
    const size_t end = output.rfind('\n') + 1;
    for (const std::string_view line : split_lines(std::string_view(output).substr(0, end))) {
        // The other computer may be in trouble, or lack a library or a header that this one has.
        const std::optional<Record> record = parse_record(line);
        if (record && !record->grade.needs_review() && !record->grade.has_obstacle()) gradebook.enter(*record);
    }
    output.erase(0, end);
}

// No student's name or file is in it: they travel as data, on standard input.
LimitedRun parallel_command(const Remotes& remotes) {
    LimitedRun run = {.arguments = {"parallel", "--plain", "--pipe", "-N1", "--line-buffer"},
                      .environment = own_environment()};
    for (const std::string& login : remotes.logins) {
        run.arguments.push_back("--sshlogin=" + login);
    }
    extend(run.arguments, {"--quote", "--", remotes.cutaway, "grade", "--worker"});

    return run;
}

}  // namespace

void grade_here(const Assignment& assignment, Gradebook& gradebook, const fs::path& cutaway, u64 threads) {
    std::vector<std::future<void>> workers;
    while (workers.size() < threads) {
        // Where no more threads can be started, the work is deferred to this one.
        workers.push_back(std::async(std::launch::async | std::launch::deferred,
                                     [&] { work_through_tasks(assignment, gradebook, cutaway); }));
    }
    for (std::future<void>& worker : workers) {
        worker.get();
    }
}

std::string grade_remotely(const Assignment& assignment, Gradebook& gradebook, const std::string& tools,
                           const Remotes& remotes) {
    Pipe jobs = make_pipe();
    std::future<void> sender = std::async(std::launch::async, [&] {
        const Descriptor writer(jobs.writer.release());
        send_jobs(assignment, gradebook, tools, writer.number());
    });
    std::string complaints;
    try {
        // However parallel ends, closing this end lets the sender finish.
        const Descriptor reader(jobs.reader.release());
        LimitedRun run = parallel_command(remotes);
        run.input = reader.number();
        run.on_output = [&](std::string& output) { enter_whole_lines(gradebook, output); };
        complaints = excerpt(run_limited(run).errors);
    } catch (const Interrupted&) {
        complaints.clear();
    }
    sender.get();
    gradebook.take_back_tasks();
    return complaints;
}

void serve_jobs(std::istream& jobs, const fs::path& cutaway) {
    const std::string tools = describe_tools(cutaway);
    for (std::string line; std::getline(jobs, line);) {
        const std::optional<Job> job = parse_job(line);
        if (!job) throw Error(tr("--worker takes its jobs from 'cutaway grade --ssh', and this input is not one"));
        use_language(language_named(job->language).value_or(Language::English));
        if (job->tools != tools) {
            throw Error(
                tr("scores could differ on this computer, which has {} and not {}", tools, printable(job->tools)));
        }
        const Assignment assignment = unpack_assignment(job->assignment);
        for (const auto& [key, submission] : job->submissions) {
            if (!write_all(STDOUT_FILENO, to_line(Record{key, grade_submission(assignment, submission, cutaway)})))
                return;
        }
    }
}

}  // namespace cutaway::grade
