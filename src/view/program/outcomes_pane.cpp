// Lets the page search as 'cutaway explore' does, and follow any schedule that it finds.
#include <future>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "explore/report.h"
#include "view/program/answers/outcomes.h"
#include "view/program/program_page.h"

namespace cutaway::view {
namespace {

answers::Outcome show_outcome(const explore::Witness& witness, const std::string& message = "") {
    return {witness.schedule, witness.printed, witness.story.summary, message};
}

answers::Outcomes show_outcomes(const explore::Exploration& result, const std::string& typed) {
    answers::Outcomes shown = {!result.cuts.empty(), result.is_complete(), describe_coverage(result)};
    if (!result.cuts.empty() && !result.cuts.contains(explore::Cut::User)) {
        shown.coverage.push_back(tr("To choose the bounds of a search, use 'cutaway explore'."));
    }
    if (!typed.empty()) {
        constexpr size_t widest_quote = 60;
        shown.coverage.insert(shown.coverage.begin(),
                              tr("Every run was given the typed input {}, and then the end of the file.",
                                 explore::quote_output(typed, widest_quote)));
    }
    for (const explore::Ending& output : result.outputs) {
        shown.outputs.push_back(show_outcome(output.witness));
    }
    for (const auto* problems : {&result.crashes, &result.hangs}) {
        for (const explore::Problem& problem : *problems) {
            shown.problems.push_back(show_outcome(problem.witness, problem.diagnostics[0].headline));
        }
    }
    for (size_t index = 0; index < result.races.size(); index++) {
        const explore::FoundRace& found = result.races[index];
        shown.problems.push_back(show_outcome(found.witness, found.race.diagnostic.headline));
        shown.problems.back().race = index;
    }
    return shown;
}

// It runs on threads of its own, so that the page stays responsive.
class Search {
public:
    explicit Search(const OutcomeOptions& page) : setup_(page.setup()), typed_(page.chosen->typed) {
        constexpr u64 most_outputs = 200;
        const auto on_progress = [this](const explore::Progress& progress) {
            states_ = progress.states;
            return !is_stopped_;
        };
        const explore::ExploreOptions options = {.bounds = {.outputs = most_outputs},
                                                 .clock_waits = setup_.machine.kernel.script.has_value(),
                                                 .on_progress = on_progress,
                                                 .read_source = page.read_source};
        result_ = std::async(std::launch::async, [this, options] { return explore::explore(setup_, options); });
    }
    Search(const Search&) = delete;
    Search& operator=(const Search&) = delete;
    ~Search() { stop(); }

    // What it has found by then is still shown.
    void stop() { is_stopped_ = true; }

    const std::vector<std::string>& typed() const { return typed_; }

    answers::Search show() const {
        if (!has_ended()) return {.states = states_.load(), .is_stopping = is_stopped_};
        return {.result = show_outcomes(result_.get(), join(typed_, ""))};
    }

    std::shared_ptr<const explore::Race> race(size_t index) const {
        if (!has_ended() || index >= result_.get().races.size()) return nullptr;
        return std::make_shared<explore::Race>(result_.get().races[index].race);
    }

private:
    bool has_ended() const { return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }

    explore::Setup setup_;
    std::vector<std::string> typed_;
    std::atomic<bool> is_stopped_ = false;
    std::atomic<u64> states_ = 0;
    std::shared_future<explore::Exploration> result_;
};

}  // namespace

void add_outcomes(Page& program_page, const OutcomeOptions& options) {
    const auto search = std::make_shared<std::optional<Search>>();
    program_page.routes["outcomes"] = [search, options](const Json& question) {
        const std::string wish = question.value("wish", "");
        if (*search && (*search)->typed() != options.chosen->typed) search->reset();
        if (wish == "start") search->emplace(options);
        if (wish == "stop" && *search) (*search)->stop();
        answers::Search answer = *search ? (*search)->show() : answers::Search();
        answer.schedule = options.chosen->schedule;
        return json_of(answer);
    };

    // If the new run cannot start, the old one stays, and so does its schedule.
    const auto restart = [edit = program_page.routes.at("edit"), options](const Json& question, ChosenRun chosen) {
        std::swap(*options.chosen, chosen);
        try {
            return edit(question);
        } catch (const Error&) {
            *options.chosen = chosen;
            throw;
        }
    };
    program_page.routes["follow"] = [restart, search, options](const Json& question) {
        ChosenRun chosen = {.schedule = question.at("schedule"), .typed = options.chosen->typed};
        if (*search && question.contains("race")) chosen.race = (*search)->race(question.at("race"));
        return restart(Json::object(), chosen);
    };

    // A schedule is of no use with another source or other input.
    program_page.routes["edit"] = [restart, search, options](const Json& question) {
        if (question.empty() && options.chosen->typed.empty()) return restart(question, *options.chosen);
        Json answer = restart(question, {});
        search->reset();
        return answer;
    };
}

}  // namespace cutaway::view
