#include "explore/story.h"

#include "base/messages.h"
#include "base/text.h"
#include "explore/trace_recorder.h"

namespace cutaway::explore {
namespace {

constexpr size_t widest_quote = 40;
constexpr size_t most_actions = 8;
constexpr size_t most_sentences = 6;

struct Sentence {
    std::string text;
    bool tells_loss = false;  // or a held store
};

// A lost update or a held store explains more than any other switch does, so those are the last to be left out.
std::vector<std::string> choose_most_important(const std::vector<Sentence>& sentences) {
    const size_t losses = std::ranges::count_if(sentences, &Sentence::tells_loss);
    size_t room_for_others = most_sentences - std::min(losses, most_sentences);
    std::vector<std::string> chosen;
    for (const Sentence& sentence : sentences) {
        if (chosen.size() == most_sentences || (!sentence.tells_loss && room_for_others == 0)) continue;
        if (!sentence.tells_loss) room_for_others--;
        chosen.push_back(sentence.text);
    }
    if (chosen.size() < sentences.size()) chosen.emplace_back("…");
    return chosen;
}

class Narrator {
public:
    Narrator(const std::vector<TracedTurn>& turns, const std::map<Pid, Pid>& thread_owners)
        : turns_(turns), thread_owners_(thread_owners) {
        process_count_ = std::ranges::count_if(thread_owners, [](const auto& row) { return row.first == row.second; });
    }

    Story tell() const {
        Story story;
        std::vector<std::string> order;
        std::vector<Sentence> sentences;
        for (size_t index = 0; index < turns_.size(); index++) {
            const TracedTurn& turn = turns_[index];
            story.parts.push_back({name(turn.thread), tell_actions(turn)});
            if (order.size() <= most_actions) order.push_back(order.size() < most_actions ? name(turn.thread) : "…");
            for (const TracedTurn::HeldStore& store : turn.held) {
                sentences.push_back({tell_held_store(turn.thread, store), true});
                if (story.held_stores.size() < most_sentences) story.held_stores.push_back(sentences.back().text);
            }
            const std::string sentence = turn.loss             ? tell_loss(turn)
                                         : turn.is_set_aside() ? tell_preemption(index)
                                                               : "";
            if (!sentence.empty()) sentences.push_back({sentence, turn.loss.has_value()});
        }
        story.summary = choose_most_important(sentences);
        if (story.summary.empty() && order.size() > 1) {
            story.summary = {tr("each runs until it blocks or ends, in this order: {}", join(order, ", "))};
        }
        return story;
    }

private:
    std::string name(Pid thread) const {
        if (!os::exists(thread)) return tr("the clock");
        const auto known = thread_owners_.find(thread);
        if (known != thread_owners_.end() && known->second != thread) return tr("thread {}", number_of(thread));
        return process_count_ == 1 && thread_owners_.size() > 1 ? tr("the main thread") : name_process(thread);
    }

    std::string name_process(Pid process) const {
        if (process_count_ == 1) return tr("the program");
        if (process_count_ > 2) return tr("process {}", number_of(process));
        return process == first_pid ? tr("the parent") : tr("the child");
    }

    std::string tell(const Action& action) const {
        switch (action.kind) {
        case Action::Kind::Drains: return tr("drains its store buffer");
        case Action::Kind::Holds: return tr("stores to {}, but only into its buffer", action.text);
        case Action::Kind::Starts: return tr("starts {}", name(action.other));
        case Action::Kind::Runs: return tr("runs {}", printable(action.text));
        case Action::Kind::Reaps: return tr("reaps {}", name(action.other));
        case Action::Kind::Handles: return tr("handles {}", action.text);
        case Action::Kind::Blocks: return tr("blocks at {}", action.text);
        case Action::Kind::SetAside: return tr("is set aside before {}", action.text);
        case Action::Kind::Prints: return tr("prints {}", quote_output(action.text, widest_quote));
        case Action::Kind::Gets: return tr("gets {}", action.text);
        case Action::Kind::Raises: return tr("raises {}", action.text);
        case Action::Kind::Sends:
            return tr("sends {} to {}", action.text,
                      action.is_for_process ? name_process(action.other) : name(action.other));
        case Action::Kind::Stops: return tr("is stopped by {}", action.text);
        case Action::Kind::Dies: return tr("is killed by {}", action.text);
        case Action::Kind::Ends: return tr("ends");
        case Action::Kind::Exits: break;
        }
        return tr("exits");
    }

    std::vector<std::string> tell_actions(const TracedTurn& turn) const {
        std::vector<std::string> told;
        if (!os::exists(turn.thread)) told.push_back(tr("moves on"));
        for (size_t index = 0; index < turn.actions.size(); index++) {
            if (index < most_actions || index + 1 == turn.actions.size()) {
                told.push_back(tell(turn.actions[index]));
            } else if (index == most_actions) {
                told.emplace_back("…");
            }
        }
        return told;
    }

    std::string tell_held_store(Pid thread, const TracedTurn::HeldStore& store) const {
        const std::string who = name(thread);
        if (!os::exists(store.passed_by))
            return tr("{}'s store to {} at {} is still in its buffer as it runs on", who, store.variable, store.line);
        const std::string other = name(store.passed_by);
        return store.is_read ? tr("{}'s store to {} at {} is still in its buffer when {} reads it at {}", who,
                                  store.variable, store.line, other, store.passed_at)
                             : tr("{}'s store to {} at {} is still in its buffer when {} writes it at {}", who,
                                  store.variable, store.line, other, store.passed_at);
    }

    std::string tell_loss(const TracedTurn& turn) const {
        const TracedTurn::Loss& loss = *turn.loss;
        const std::string writer = loss.writer.signal != 0 ? tr("its handler of {}", signal_name(loss.writer.signal))
                                                           : name(loss.writer.thread);
        return tr("{0} has read {1} at {2} and not yet written it when {3} writes it at {4}; {0} then overwrites that",
                  name(turn.thread), loss.variable, loss.read_at, writer, loss.written_at);
    }

    // Tells the most important thing that others do while this thread is set aside, and of equals the last.
    std::string tell_preemption(size_t index) const {
        const Action* best = nullptr;
        Pid doer{};
        bool has_time_passed = false;
        for (size_t later = index + 1; later < turns_.size() && turns_[later].thread != turns_[index].thread; later++) {
            has_time_passed |= !os::exists(turns_[later].thread);
            if (!os::exists(doer)) doer = turns_[later].thread;
            for (const Action& action : turns_[later].actions) {
                if (best != nullptr && action.kind < best->kind) continue;
                best = &action;
                doer = turns_[later].thread;
            }
        }
        const std::string who = name(doer);
        const std::string whom = name(turns_[index].thread);
        const std::string& place = turns_[index].actions.back().text;
        if (best == nullptr && has_time_passed) return tr("time passes before {} reaches {}", whom, place);
        if (best == nullptr && !os::exists(doer)) return "";
        switch (best != nullptr ? best->kind : Action::Kind::Runs) {
        case Action::Kind::Exits: return tr("{} exits before {} reaches {}", who, whom, place);
        case Action::Kind::Ends: return tr("{} ends before {} reaches {}", who, whom, place);
        case Action::Kind::Dies: return tr("{} is killed by {} before {} reaches {}", who, best->text, whom, place);
        case Action::Kind::Sends: return tr("{} sends {} before {} reaches {}", who, best->text, whom, place);
        case Action::Kind::Prints:
            return tr("{} prints {} before {} reaches {}", who, quote_output(best->text, widest_quote), whom, place);
        case Action::Kind::Blocks: return tr("{} blocks at {} before {} reaches {}", who, best->text, whom, place);
        case Action::Kind::SetAside: return tr("{} runs up to {} before {} reaches {}", who, best->text, whom, place);
        default: return tr("{} runs before {} reaches {}", who, whom, place);
        }
    }

    const std::vector<TracedTurn>& turns_;
    const std::map<Pid, Pid>& thread_owners_;
    size_t process_count_ = 0;
};

}  // namespace

ToldRun tell_run(CachedInspector& cached, const Machine& start, const Route& route, const Knowledge& knowledge,
                 const std::vector<Probe>& probes) {
    Inspector& inspector = cached.show(start, route.end.machine);
    const Kernel& kernel = inspector.kernel();
    TraceRecorder recorder(cached.machine(), inspector, cached.runner().engine({}), knowledge);
    cached.runner().on_print = [&](std::string_view bytes) { recorder.on_print(bytes); };
    Follower follower(cached.runner(), cached.machine(), recorder, [] { return false; });

    // The prefix leaves the first thread just past its fork.
    if (!route.ends.empty() && route.schedule.segments[0].thread != first_pid && is_ready(kernel, first_pid)) {
        recorder.turns.push_back({first_pid});
        recorder.end_segment({.thread = first_pid, .offset = 0});
    }
    auto probe = probes.begin();
    const auto take_probes = [&](Pid reaps, u64 before) {
        for (; probe != probes.end() && probe->step < before; ++probe) {
            follower.follow({probe->thread, reaps}, probe->step);
            if (has_thread(kernel, probe->thread)) probe->look(inspector, view_thread(kernel, probe->thread));
        }
    };
    // Holding or draining a store splits a thread's turn into segments, but nobody else has run.
    const std::vector<Segment>& segments = route.schedule.segments;
    const auto continues_turn = [&](size_t index) {
        if (index == 0 || segments[index].thread != segments[index - 1].thread) return false;
        return segments[index].holds || segments[index].drains > 0 || segments[index - 1].drains > 0;
    };
    for (size_t index = 0; index < route.ends.size(); index++) {
        const Segment& segment = route.schedule.segments[index];
        if (!continues_turn(index)) {
            recorder.running = {};
            recorder.turns.emplace_back();
            follower.wait_for_a_thread(segment);
            if (recorder.turns.back().actions.empty()) recorder.turns.pop_back();
            recorder.turns.push_back({segment.thread});
        }
        if (segment.holds) {
            const u64 after_store = os::steps_taken(kernel) + 1;
            take_probes(segment.reaps, after_store);
            follower.follow({.thread = segment.thread, .holds = true}, after_store);
            recorder.note_held_store(segment.thread);
        }
        take_probes(segment.reaps, route.ends[index]);
        follower.follow(
            {.thread = segment.thread, .reaps = segment.reaps, .drains = segment.drains, .delay = segment.delay},
            segment.has_stop() ? route.ends[index] : unbounded);
        const bool is_last = index + 1 == route.ends.size();
        if (!segment.has_stop() || (!is_last && !continues_turn(index + 1))) recorder.end_segment(segment);
    }
    take_probes({}, unbounded);
    return {Narrator(recorder.turns, recorder.thread_owners).tell(), recorder.faults.diagnostics()};
}

std::string quote_output(std::string_view text, size_t width) {
    constexpr std::string_view special = "\n\t\r\"\\";
    constexpr std::string_view letters = "ntr\"\\";
    std::string escaped;
    for (const char byte : text.substr(0, 4 * width)) {
        const size_t index = special.find(byte);
        escaped += index == special.npos ? std::string{byte} : std::string{'\\', letters[index]};
    }
    return '"' + fit(escaped, width) + '"';
}

}  // namespace cutaway::explore
