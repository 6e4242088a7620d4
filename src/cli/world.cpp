#include "cli/world.h"

#include "base/messages.h"
#include "base/text.h"
#include "cli/progress.h"
#include "history/recording.h"
#include "inspect/diagnose.h"

namespace cutaway::cli {
namespace {

// With #line, a program can pass off any file as its source, and so have the report read it out.
bool may_quote_from_sandbox(const RunPlan& plan, const std::string& path) {
    std::error_code failure;
    const std::string real = std::filesystem::canonical(path, failure);
    const auto is_it = [&](const std::string& source) { return std::filesystem::equivalent(source, real, failure); };
    return os::is_within(real, plan.launch.folder) || os::is_within(real, "/usr/include") ||
           std::ranges::any_of(plan.program.sources, is_it);
}

std::string describe(const Redaction& redaction, const std::string& path) {
    const size_t blanked = redaction.blanked.size();
    std::vector<std::string> sentences;
    if (blanked > 0) {
        sentences.push_back(tr_plural("{} leaves out the value of {} environment variable.",
                                      "{} leaves out the values of {} environment variables.", blanked, path, blanked));
    }
    if (!redaction.kept.empty()) {
        sentences.push_back(
            tr("The run needs these variables, so the recording holds their values: {}.", join(redaction.kept, ", ")));
    }
    if (!redaction.is_verified) {
        sentences.push_back(tr("The search for those that it needs was interrupted, so a replay may go differently."));
    }
    return printable(join(sentences, " "));
}

}  // namespace

void check_outputs_after_run(const RunPlan& plan, const RealHost& host) {
    for (const NamedOutput& output : plan.outputs) {
        check_output(output.path, output.kind, host.has_opened(output.path) ? Arguments{output.path} : Arguments{});
    }
}

World::World(const RunPlan& plan, RealHost& real) : plan_(plan), real_(real) {
    if (plan.replays) replayed_.emplace(real, plan.recording->journal);
    if (plan.fixed_streams) fixed_.emplace(host_for_history(), *plan.fixed_streams);
}

Host& World::host_for_history() {
    if (fixed_) return *fixed_;
    if (replayed_) return *replayed_;
    return real_;
}

Host& World::host() {
    if (plan_.record_path.empty()) return host_for_history();
    return recorded_ ? *recorded_ : recorded_.emplace(host_for_history());
}

void World::save(const Machine& machine) {
    const bool has_ended = thread_count(machine.kernel()) == 0;
    if (plan_.may_go_differently) {
        fmt::print(stderr, "cutaway: {}\n",
                   tr("note: on other caches, the threads may interleave differently from the recorded run."));
    } else if (plan_.replays && !fixed_ && has_ended &&
               machine.hardware().instructions != plan_.recording->instructions) {
        fmt::print(stderr, "cutaway: {}\n",
                   tr("warning: the replay went differently from the recorded run. Use the Cutaway that recorded it."));
    }
    save_guests_files(machine);
    if (!recorded_) return;
    Recording recording = *plan_.recording;
    complete_recording(recording, machine, *recorded_, source_reader());
    write(std::move(recording));
}

void World::save(History& history) {
    history.seek(history.frontier());
    save_guests_files(history.machine());
    if (plan_.record_path.empty()) return;
    Recording recording = *plan_.recording;
    complete_recording(recording, history.machine(), history.journal(), source_reader());
    if (const std::optional<u64> unedited = history.instructions_before_edits()) {
        recording.instructions = *unedited;
        recording.is_cut = true;
    }
    write(std::move(recording));
}

void World::save_guests_files(const Machine& machine) {
    if (plan_.replays) return;
    machine.save_mapped_files(real_);
    check_outputs_after_run(plan_, real_);
}

void World::write(Recording recording) {
    real_.forget_interruption();
    const Redaction redaction = redact_environment(recording, [this] { return real_.is_interrupted(); });
    write_recording(plan_.record_path, recording);
    const std::string note = describe(redaction, plan_.record_path);
    if (!note.empty()) fmt::print(stderr, "{}", show_paragraph("cutaway:", note, report_width()));
}

FileReader World::source_reader() const {
    if (!plan_.replays && !plan_.machine.kernel.sandbox) return read_regular_file;
    if (!plan_.replays) {
        return [&plan = plan_](const std::string& path) {
            return may_quote_from_sandbox(plan, path) ? read_regular_file(path) : std::nullopt;
        };
    }
    return [recording = plan_.recording](const std::string& path) {
        const auto found = recording->sources.find(path);
        return found != recording->sources.end() ? std::optional(found->second) : std::nullopt;
    };
}

}  // namespace cutaway::cli
