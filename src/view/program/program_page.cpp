#include "view/program/program_page.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "view/drafts.h"
#include "view/program/export.h"
#include "view/program/lane_types.h"
#include "view/program/moves.h"
#include "view/program/panes.h"

namespace cutaway::view {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A program that may never end runs for this long, and then again each time that the user asks.
constexpr auto running_time = 10s;
constexpr auto work_slice = 30ms;
constexpr auto move_slice = 150ms;
// Nobody can type into an exported page, so a slow pipe is worth waiting for. A silent one must not hang it.
constexpr auto exports_patience = 5s;
constexpr u64 most_marks = 400;

std::optional<VirtAddr> address_in(const Json& question, const char* key) {
    const std::string text = question.value(key, "");
    const std::optional<u64> address = text.starts_with("0x") ? number_from<u64>(text.substr(2), 16) : std::nullopt;
    return address ? std::optional(VirtAddr(*address)) : std::nullopt;
}

std::string describe_ending(const Session& session) {
    const std::optional<ExitStatus>& exit = session.notes().exit;
    switch (session.ending()) {
    case StopCause::Ended:
        if (exit && exit->signal != 0) return tr("Killed by {}", signal_name(exit->signal));
        return tr("Exits with status {}", exit ? exit->code : 0);
    case StopCause::BlockedForGood: return tr("Blocked for good");
    case StopCause::NeedsInput: return tr("Waiting for input");
    case StopCause::InstructionLimit: return tr("Stopped at the limit of instructions");
    case StopCause::Full: return tr("Stopped, as the disk takes no more of its history");
    default: return tr("Has not ended yet");
    }
}

// For the timeline. Marks of one kind that would fall on the same spot are left out.
std::vector<Happening> show_marks(Session& session) {
    using enum Happening::Kind;
    std::vector<Happening> marks;
    std::set<std::pair<Happening::Kind, u64>> taken;
    const auto add = [&](const Happening& mark) {
        const Happening::Kind look = mark.kind == Exec || mark.kind == Exit ? Fork : mark.kind;  // these look alike
        if (taken.emplace(look, mark.at / (session.last_moment() / most_marks + 1)).second) marks.push_back(mark);
    };
    const SpooledList<Printed>& printed = session.notes().printed;
    for (size_t index = 0; index < printed.size(); index += printed.size() / (8 * most_marks) + 1) {
        constexpr u64 longest = 60;
        const Event::Output output = printed[index].output;
        const std::string text = session.history().output().read(output.offset, std::min(output.size, longest));
        add({printed[index].moment, Output, printed[index].thread, {}, text});
    }
    for (const Happening& row : session.notes().happenings) {
        if (row.kind != Call && row.kind != Switch) add(row);
    }
    return marks;
}

answers::Finding show_finding(const Session& session, const Finding& finding) {
    const Diagnostic& diagnostic = finding.diagnostic;
    const StackFrame* frame = diagnostic.backtrace.users_frame();
    const SourcePlace source = frame != nullptr ? frame->source : SourcePlace();
    answers::Finding shown = {
        finding.moment, diagnostic.thread, diagnostic.kind, diagnostic.headline, session.find_source(source.file),
        source.line};
    shown.start = finding.start;
    shown.size = finding.size;
    shown.notes = diagnostic.notes;
    shown.help = diagnostic.help;
    for (const RelatedPlace& related : diagnostic.related_places) {
        const SourcePlace& place = related.frame.source;
        shown.related.push_back({related.sentence, place.file.empty() ? "" : place.file_and_line()});
    }
    return shown;
}

template <typename Answer>
Json json_of(const std::optional<Answer>& answer) {
    return answer ? answers::json_of(*answer) : Json();
}

class ProgramPage {
public:
    explicit ProgramPage(const ProgramPageOptions& options) : options_(options) { start({}); }
    ProgramPage(const ProgramPage&) = delete;
    ProgramPage& operator=(const ProgramPage&) = delete;

    bool work();
    void finish();
    void record(const Keep& keep) { record_program_page(*session_, options_, keep); }

    answers::Run run(const Json& question);
    answers::Progress progress(const Json& question);
    answers::Opening opening(const Json& question);
    answers::Run run_on(const Json& question);
    answers::Run type(const Json& question);
    answers::Run edit(const Json& question);
    std::optional<Destination> move(const Json& question);
    std::optional<Destination> go_on(const Json& question);
    answers::Steps steps(const Json& question) { return choose_steps(*session_, opening(question), options_); }

    Session& session() { return *session_; }
    Drafts& drafts() { return drafts_; }
    ArrayTally& tally() { return tally_; }
    WrittenLanes& written_lanes() { return written_lanes_; }
    Focus focus(const Json& question) { return session_->focus(question.at("at"), Pid{question.value("thread", 0)}); }

private:
    void start(EditedFiles sources);
    void take_piped_keys();
    bool is_running() const { return session_->ending() == StopCause::Paused && time_left_ > 0s; }
    std::optional<Destination> seek_opening_finding();
    std::optional<Destination> seek_opening_line();
    Journey plan_move(const Json& question);

    ProgramPageOptions options_;
    EditedFiles originals_;  // as they were when first compiled, whatever has happened on disk since
    EditedFiles sources_;    // those of this run
    Drafts drafts_;
    std::unique_ptr<Session> session_;
    u64 edition_ = 0;
    Clock::duration time_left_{};
    Journey journey_;
    Journey way_to_opening_;
    std::optional<Destination> opening_;
    ArrayTally tally_;
    WrittenLanes written_lanes_;
};

void ProgramPage::start(EditedFiles sources) {
    Subject subject = options_.prepare(sources == originals_ ? EditedFiles() : sources);
    if (session_) {
        finish();
    } else {
        for (const std::string& path : subject.editable_files) {
            if (const std::optional<std::string> text = subject.read_source(path)) originals_[path] = *text;
        }
        for (const auto& [path, text] : originals_) {
            drafts_.add(path, path, text);
        }
        sources = originals_;
    }
    session_ = std::make_unique<Session>(std::move(subject), sources);
    sources_ = std::move(sources);
    edition_++;
    time_left_ = running_time;
    journey_ = {};
    way_to_opening_ = {};
    opening_.reset();
    tally_ = {};
    written_lanes_ = {};
}

bool ProgramPage::work() {
    const Clock::time_point began = Clock::now();
    if (is_running()) session_->run_on(after(work_slice));
    if (session_->ending() == StopCause::NeedsInput) take_piped_keys();
    time_left_ -= Clock::now() - began;
    return is_running();
}

void ProgramPage::take_piped_keys() {
    if (!session_->subject().take_piped_keys) return;
    const std::string keys = session_->subject().take_piped_keys(options_.is_exported ? exports_patience : 0s);
    if (keys.empty()) return;
    session_->type(keys);
    if (!options_.is_exported) time_left_ = running_time;
}

void ProgramPage::finish() {
    if (session_->subject().finish) session_->subject().finish(session_->history());
}

answers::Run ProgramPage::run(const Json& /*question*/) {
    // The page should open at main, and not at the loader on its way there.
    const ShouldPause has_waited_enough = after(1s);
    while (!session_->notes().main && work() && !has_waited_enough()) {
    }
    const StopCause ending = session_->ending();
    const bool can_read_more = ending == StopCause::Paused || ending == StopCause::NeedsInput;
    answers::Run whole = {.edition = edition_,
                          .first = session_->first_moment(),
                          .file_of_main = session_->file_of_main(),
                          .last = session_->last_moment(),
                          .is_checked = session_->subject().is_checked,
                          .is_running = is_running(),
                          .can_run_on = ending == StopCause::Paused && !is_running(),
                          .takes_input = session_->subject().type && can_read_more && !options_.is_exported,
                          .needs_input = ending == StopCause::NeedsInput,
                          .ending = describe_ending(*session_),
                          .marks = show_marks(*session_),
                          .samples = session_->notes().samples};
    for (const Finding& finding : session_->findings()) {
        whole.findings.push_back(show_finding(*session_, finding));
    }
    return whole;
}

answers::Progress ProgramPage::progress(const Json& /*question*/) {
    return {edition_, session_->last_moment()};
}

// Each of these goes on looking for a little while.
std::optional<Destination> ProgramPage::seek_opening_finding() {
    if (session_->count_of_checked_findings() >= options_.opening_finding) {
        const Finding finding = session_->findings()[options_.opening_finding - 1];
        return Destination{finding.moment, finding.diagnostic.thread};
    }
    if (session_->ending() != StopCause::Paused) return Destination{.reason = Destination::Reason::NotFound};
    session_->run_on(after(move_slice));
    return std::nullopt;
}

std::optional<Destination> ProgramPage::seek_opening_line() {
    if (!session_->notes().main && work()) return std::nullopt;
    if (!way_to_opening_) {
        way_to_opening_ = run_to_line(*session_, session_->focus(session_->first_moment()), *options_.opening_line);
    }
    return way_to_opening_(after(move_slice));
}

answers::Opening ProgramPage::opening(const Json& /*question*/) {
    const bool is_finding = options_.opening_finding > 0;
    const bool is_asked = is_finding || options_.opening_line;
    for (const ShouldPause has_waited_enough = after(1s); is_asked && !opening_ && !has_waited_enough();) {
        opening_ = is_finding ? seek_opening_finding() : seek_opening_line();
    }
    answers::Opening answer = {options_.opening_panes, is_asked && !opening_};
    if (opening_ && opening_->reason == Destination::Reason::Arrived) {
        answer.at = opening_->at;
        answer.thread = opening_->thread;
    } else if (opening_) {
        answer.notice = is_finding ? tr("So far, this run has no finding {}.", options_.opening_finding)
                                   : tr("So far, this run has not reached line {}.", options_.opening_line->place);
    }
    return answer;
}

answers::Run ProgramPage::run_on(const Json& question) {
    time_left_ = running_time;
    work();
    return run(question);
}

answers::Run ProgramPage::type(const Json& question) {
    if (!session_->subject().type) throw Error(tr("This run takes no input from the page."));
    session_->type(question.at("keys").get<std::string>());
    return run_on(question);
}

// With no file it starts the same program again. If the new one does not compile, the old run stays.
answers::Run ProgramPage::edit(const Json& question) {
    EditedFiles sources = sources_;
    if (question.contains("path")) {
        const std::string path = question.at("path");
        if (!sources.contains(path)) {
            throw Error(tr("{}: only the sources that were named on the command line can be edited", printable(path)));
        }
        sources[path] = bytes_in(question);
    }
    start(std::move(sources));
    return run_on(question);
}

Journey ProgramPage::plan_move(const Json& question) {
    session_->first_moment();  // the first time, finding it moves the history
    const Focus from = focus(question);
    const std::string kind = question.at("kind");
    const Direction direction = question.value("backwards", false) ? Direction::Backwards : Direction::Forwards;
    if (kind == "into") return step_into(*session_, from, direction);
    if (kind == "over") return step_over(*session_, from, direction);
    if (kind == "out") return step_out(*session_, from, direction);
    if (kind == "instruction") return step_instruction(*session_, from, direction);
    if (kind == "miss") return run_to_miss(*session_, from, direction, MissesOf::FirstCache);
    if (kind == "coherence-miss") return run_to_miss(*session_, from, direction, MissesOf::Coherence);
    if (kind == "breakpoint") {
        std::vector<UserBreakpoint> breakpoints;
        for (const Json& breakpoint : question.at("breakpoints")) {
            const std::optional<VirtAddr> address = address_in(breakpoint, "address");
            breakpoints.push_back(address ? UserBreakpoint{"", address->value}
                                          : UserBreakpoint{breakpoint.at("file"), breakpoint.at("line")});
        }
        return run_to_breakpoint(*session_, from, direction, breakpoints);
    }
    if (const std::optional<VirtAddr> address = address_in(question, "address"); address && kind == "write") {
        return run_to_write(*session_, from, direction, *address, std::max<u64>(question.at("size").get<u64>(), 1));
    }
    if (const auto name = parse_register(question.value("register", "")); name && kind == "write") {
        return run_to_write(*session_, from, *name);
    }
    throw Error(tr("There is no such move."));
}

std::optional<Destination> ProgramPage::move(const Json& question) {
    journey_ = plan_move(question);
    return go_on(question);
}

// Nothing while the move is still under way.
std::optional<Destination> ProgramPage::go_on(const Json& /*question*/) {
    if (!journey_) throw Error(tr("No move is under way."));
    const std::optional<Destination> destination = journey_(after(move_slice));
    if (!destination) return std::nullopt;
    journey_ = {};
    const Focus there = session_->focus(destination->at, destination->thread);
    return Destination{there.moment, there.thread.id, destination->reason};
}

}  // namespace

Page program_page(const ProgramPageOptions& options) {
    const auto state = std::make_shared<ProgramPage>(options);
    Page page = {.kind = "program",
                 .title = options.title,
                 .record = [state](const Keep& keep) { state->record(keep); },
                 .work = [state] { return state->work(); },
                 .finish = [state] { state->finish(); }};
    const auto add_action = [&](const char* name, auto act) {
        page.routes[name] = [state, act](const Json& question) { return json_of((*state.*act)(question)); };
    };
    add_action("run", &ProgramPage::run);
    add_action("progress", &ProgramPage::progress);
    add_action("opening", &ProgramPage::opening);
    add_action("run-on", &ProgramPage::run_on);
    add_action("type", &ProgramPage::type);
    add_action("edit", &ProgramPage::edit);
    add_action("move", &ProgramPage::move);
    add_action("go-on", &ProgramPage::go_on);
    add_action("steps", &ProgramPage::steps);
    page.routes["draft"] = [state](const Json& question) { return state->drafts().exchange(question); };

    const auto add_pane = [&](const char* name, auto show) {
        page.routes[name] = [state, show](const Json& question) {
            return json_of(show(state->session(), state->focus(question)));
        };
    };
    add_pane("place", show_place);
    add_pane("registers", show_registers);
    add_pane("output", show_output);
    add_pane("caches", show_caches);
    add_pane("cores", show_cores);
    add_pane("kernel", show_kernel);
    add_pane("linking", show_linking);
    page.routes["memory"] = [state](const Json& question) {
        const auto opened = question.value("opened", std::vector<std::string>());
        return json_of(show_memory(state->session(), state->focus(question), opened));
    };
    page.routes["process-graph"] = [state](const Json& /*question*/) {
        return json_of(show_process_graph(state->session()));
    };
    page.routes["source"] = [state](const Json& question) {
        return json_of(show_source(state->session(), question.at("path")));
    };
    page.routes["instructions"] = [state](const Json& question) {
        return json_of(show_instructions(state->session(), state->focus(question), question.value("frame", size_t{0})));
    };
    const auto add_pane_at_address = [&](const char* name, auto show) {
        page.routes[name] = [state, show](const Json& question) {
            return json_of(show(state->session(), state->focus(question), address_in(question, "address")));
        };
    };
    add_pane_at_address("paging", show_paging);
    add_pane_at_address("dump", show_dump);
    page.routes["lanes"] = [state](const Json& question) {
        return json_of(show_lane_types(state->session(), state->focus(question), state->written_lanes()));
    };
    page.routes["array"] = [state](const Json& question) {
        return json_of(
            show_array(state->session(), state->focus(question), address_in(question, "address"), state->tally()));
    };
    return page;
}

}  // namespace cutaway::view
