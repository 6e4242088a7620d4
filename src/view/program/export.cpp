#include "view/program/export.h"

#include <nlohmann/json.hpp>

#include "base/messages.h"
#include "base/text.h"
#include "view/program/moves.h"
#include "view/program/stack.h"

namespace cutaway::view {
namespace {

class StepList {
public:
    explicit StepList(Session& session) : session_(session) {}

    size_t size() const { return steps_.size(); }

    void add(const Focus& focus) {
        const std::vector<Call> calls = find_calls(session_.inspector(), focus.thread);
        for (size_t index = 1; index < calls.size(); index++) {
            const Activation& caller = calls[index].activation;
            if (!known_calls_.emplace(caller.address, caller.origin).second) continue;
            const std::string function = name_call(session_.inspector(), calls, index);
            callers_.push_back({caller.address, function, focus.moment, focus.thread.id, index});
        }
        const SourceLine line = calls[0].line().value_or(SourceLine());
        steps_[focus.moment] = {.at = focus.moment,
                                .thread = focus.thread.id,
                                .frame = calls[0].activation.frame_address,
                                .returns_astray = calls[0].returns_astray,
                                .address = focus.thread.registers.rip,
                                .file = std::string(line.file),
                                .line = line.line};
    }

    // No line is left out from `from` up to `until`. Any other step stands alone.
    answers::Steps finish(Moment from, Moment until) const {
        answers::Steps all = {.callers = callers_, .from = from, .until = until};
        for (const auto& [moment, step] : steps_) {
            all.steps.push_back(step);
        }
        all.is_cut = until < session_.last_moment();
        return all;
    }

private:
    Session& session_;
    std::map<Moment, answers::Step> steps_;
    std::vector<answers::KeptCaller> callers_;
    std::set<std::pair<VirtAddr, CodeOrigin>> known_calls_;
};

Focus next_exported_step(Session& session, const Focus& step, bool goes_by_line) {
    const Journey journey = goes_by_line ? run_to_any_line(session, step)
                                         : step_users_instruction(session, step, Direction::Forwards, false);
    std::optional<Destination> next;
    while (!next) {
        next = journey([] { return false; });
    }
    return session.focus(std::max(next->at, step.moment + 1), next->thread);
}

void record_step(Session& session, const Keep& keep, const Json& question, std::set<std::string>& files) {
    const Json place = keep("place", question);
    for (const Json& frame : place["frames"]) {
        files.insert(frame["file"].get<std::string>());
    }
    for (const char* pane : {"instructions", "registers", "output", "memory", "cores", "kernel", "linking"}) {
        keep(pane, question);
    }
    Json with_layouts = question;
    with_layouts["opened"] = Json::array({"all"});
    keep("memory", with_layouts);
    // The others look ahead or back, and must then find their way here again.
    session.history().keep_snapshot();
    keep("lanes", question);
    keep("caches", question);
    keep("paging", question);
    keep("dump", question);
    for (Json array = keep("array", question); !array.is_null() && !array["is_complete"];) {
        array = keep("array", question);
    }
}

void tell_shortfalls(const Session& session, const ProgramPageOptions& options, const Json& opening,
                     const Json& steps) {
    const auto tell = [](const std::string& sentence) { fmt::print(stderr, "cutaway: {}\n", sentence); };
    if (const std::string notice = opening["notice"]; !notice.empty()) tell(notice);
    if (options.export_from > session.last_moment()) {
        tell(tr("--export-from: the run's last moment is {}.", session.last_moment()));
    }
    if (steps["is_cut"]) {
        tell(tr("The page is full at {} steps. To export the part that follows, use --export-from {}.",
                format_count(most_exported_steps), steps["until"].get<Moment>()));
    }
    if (session.ending() == StopCause::NeedsInput) {
        tell(tr("The page ends where the program waits for input. Give it some with --stdin FILE."));
    }
}

}  // namespace

answers::Steps choose_steps(Session& session, const answers::Opening& opening, const ProgramPageOptions& options) {
    StepList steps(session);
    steps.add(session.focus(session.last_moment()));
    if (opening.at) steps.add(session.focus(*opening.at, opening.thread.value_or(Pid{})));
    for (const Finding& finding : session.findings()) {
        if (steps.size() >= most_exported_steps / 10) break;
        steps.add(session.focus(finding.moment, finding.diagnostic.thread));
    }

    Focus step = session.focus(options.export_from.value_or(session.first_moment()));
    const Moment from = step.moment;
    const bool goes_by_line = !options.exports_instructions && !line_breakpoints(session, step.process()).empty();
    while (step.moment < session.last_moment() && steps.size() < most_exported_steps) {
        steps.add(step);
        step = next_exported_step(session, step, goes_by_line);
    }
    return steps.finish(from, step.moment);
}

void record_program_page(Session& session, const ProgramPageOptions& options, const Keep& keep) {
    session.end_here();
    Json opening = keep("opening", Json::object());
    while (opening["is_pending"]) {
        opening = keep("opening", Json::object());
    }
    keep("process-graph", Json::object());
    const Json whole = keep("run", Json::object());
    std::set<std::string> files = {whole["file_of_main"].get<std::string>()};
    for (const Json& finding : whole["findings"]) {
        files.insert(finding["file"].get<std::string>());
    }
    const Json steps = keep("steps", Json::object());
    for (const Json& step : steps["steps"]) {
        record_step(session, keep, {{"at", step["at"]}, {"thread", step["thread"]}}, files);
    }
    for (const Json& caller : steps["callers"]) {
        keep("instructions", {{"at", caller["at"]}, {"thread", caller["thread"]}, {"frame", caller["frame"]}});
    }
    for (const std::string& file : files) {
        keep("source", {{"path", file}});
    }
    tell_shortfalls(session, options, opening, steps);
}

}  // namespace cutaway::view
