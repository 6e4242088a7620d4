#include "explore/story.h"

#include <fmt/format.h>

#include "base/messages.h"
#include "base/text.h"
#include "explore/chronicle.h"
#include "kernel/process/turns.h"

namespace cutaway::explore {
namespace {

constexpr size_t widest_quote = 40;
constexpr size_t most_deeds = 8;
constexpr size_t most_sentences = 6;

struct Sentence {
    std::string text;
    bool tells_loss = false;
};

// A lost update explains more than any other switch does, so those are the last to be left out.
std::vector<std::string> choose_weightiest(const std::vector<Sentence>& sentences) {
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
    Narrator(const std::vector<Act>& acts, const std::map<Pid, Pid>& cast) : acts_(acts), cast_(cast) {
        processes_ = std::ranges::count_if(cast, [](const auto& row) { return row.first == row.second; });
    }

    Story tell() const {
        Story story;
        std::vector<std::string> order;
        std::vector<Sentence> sentences;
        for (size_t index = 0; index < acts_.size(); index++) {
            const Act& act = acts_[index];
            story.parts.push_back({name(act.thread), tell_deeds(act)});
            if (order.size() <= most_deeds) order.push_back(order.size() < most_deeds ? name(act.thread) : "…");
            const std::string sentence = act.loss ? tell_loss(act) : act.is_set_aside() ? tell_preemption(index) : "";
            if (!sentence.empty()) sentences.push_back({sentence, act.loss.has_value()});
        }
        story.summary = choose_weightiest(sentences);
        if (story.summary.empty() && order.size() > 1) {
            story.summary = {
                tr("each runs until it blocks or ends, in this order: {}", fmt::format("{}", fmt::join(order, ", ")))};
        }
        return story;
    }

private:
    std::string name(Pid thread) const {
        if (!os::exists(thread)) return tr("the clock");
        const auto known = cast_.find(thread);
        if (known != cast_.end() && known->second != thread) return tr("thread {}", number_of(thread));
        return processes_ == 1 && cast_.size() > 1 ? tr("the main thread") : name_process(thread);
    }

    std::string name_process(Pid process) const {
        if (processes_ == 1) return tr("the program");
        if (processes_ > 2) return tr("process {}", number_of(process));
        return process == first_pid ? tr("the parent") : tr("the child");
    }

    std::string tell(const Deed& deed) const {
        switch (deed.kind) {
        case Deed::Kind::Starts: return tr("starts {}", name(deed.other));
        case Deed::Kind::Runs: return tr("runs {}", printable(deed.text));
        case Deed::Kind::Reaps: return tr("reaps {}", name(deed.other));
        case Deed::Kind::Handles: return tr("handles {}", deed.text);
        case Deed::Kind::Blocks: return tr("blocks at {}", deed.text);
        case Deed::Kind::SetAside: return tr("is set aside before {}", deed.text);
        case Deed::Kind::Prints: return tr("prints {}", quote_output(deed.text, widest_quote));
        case Deed::Kind::Gets: return tr("gets {}", deed.text);
        case Deed::Kind::Raises: return tr("raises {}", deed.text);
        case Deed::Kind::Sends:
            return tr("sends {} to {}", deed.text, deed.is_for_process ? name_process(deed.other) : name(deed.other));
        case Deed::Kind::Stops: return tr("is stopped by {}", deed.text);
        case Deed::Kind::Dies: return tr("is killed by {}", deed.text);
        case Deed::Kind::Ends: return tr("ends");
        case Deed::Kind::Exits: break;
        }
        return tr("exits");
    }

    std::vector<std::string> tell_deeds(const Act& act) const {
        std::vector<std::string> told;
        if (!os::exists(act.thread)) told.push_back(tr("moves on"));
        for (size_t index = 0; index < act.deeds.size(); index++) {
            if (index < most_deeds || index + 1 == act.deeds.size()) {
                told.push_back(tell(act.deeds[index]));
            } else if (index == most_deeds) {
                told.emplace_back("…");
            }
        }
        return told;
    }

    std::string tell_loss(const Act& act) const {
        const Act::Loss& loss = *act.loss;
        const std::string writer = loss.writer.signal != 0 ? tr("its handler of {}", signal_name(loss.writer.signal))
                                                           : name(loss.writer.thread);
        return tr("{0} has read {1} at {2} and not yet written it when {3} writes it at {4}; {0} then overwrites that",
                  name(act.thread), loss.variable, loss.read_at, writer, loss.written_at);
    }

    // The last of the weightiest things that others do while this thread is set aside.
    std::string tell_preemption(size_t index) const {
        const Deed* best = nullptr;
        Pid doer{};
        bool has_time_passed = false;
        for (size_t later = index + 1; later < acts_.size() && acts_[later].thread != acts_[index].thread; later++) {
            has_time_passed |= !os::exists(acts_[later].thread);
            if (!os::exists(doer)) doer = acts_[later].thread;
            for (const Deed& deed : acts_[later].deeds) {
                if (best != nullptr && deed.kind < best->kind) continue;
                best = &deed;
                doer = acts_[later].thread;
            }
        }
        const std::string who = name(doer);
        const std::string whom = name(acts_[index].thread);
        const std::string& place = acts_[index].deeds.back().text;
        if (best == nullptr && has_time_passed) return tr("time passes before {} reaches {}", whom, place);
        if (best == nullptr && !os::exists(doer)) return "";
        switch (best != nullptr ? best->kind : Deed::Kind::Runs) {
        case Deed::Kind::Exits: return tr("{} exits before {} reaches {}", who, whom, place);
        case Deed::Kind::Ends: return tr("{} ends before {} reaches {}", who, whom, place);
        case Deed::Kind::Dies: return tr("{} is killed by {} before {} reaches {}", who, best->text, whom, place);
        case Deed::Kind::Sends: return tr("{} sends {} before {} reaches {}", who, best->text, whom, place);
        case Deed::Kind::Prints:
            return tr("{} prints {} before {} reaches {}", who, quote_output(best->text, widest_quote), whom, place);
        case Deed::Kind::Blocks: return tr("{} blocks at {} before {} reaches {}", who, best->text, whom, place);
        case Deed::Kind::SetAside: return tr("{} runs up to {} before {} reaches {}", who, best->text, whom, place);
        default: return tr("{} runs before {} reaches {}", who, whom, place);
        }
    }

    const std::vector<Act>& acts_;
    const std::map<Pid, Pid>& cast_;
    size_t processes_ = 0;
};

}  // namespace

Retelling retell(Scene& scene, const Machine& start, const Route& route, const Knowledge& knowledge,
                 const std::vector<Probe>& probes) {
    Inspector& inspector = scene.show(start, route.end.machine);
    const Kernel& kernel = inspector.kernel();
    Chronicler chronicler(scene.machine(), inspector, scene.rig().engine({}), knowledge);
    scene.rig().on_print = [&](std::string_view bytes) { chronicler.on_print(bytes); };
    Walker walker(scene.rig(), scene.machine(), chronicler, [] { return false; });

    // The opening leaves the first thread just past its fork.
    if (!route.ends.empty() && route.schedule.legs[0].thread != first_pid && is_ready(kernel, first_pid)) {
        chronicler.acts.push_back({first_pid});
        chronicler.end_leg({.thread = first_pid, .offset = 0});
    }
    auto probe = probes.begin();
    const auto take_probes = [&](Pid reaps, u64 before) {
        for (; probe != probes.end() && probe->step < before; ++probe) {
            walker.walk({probe->thread, reaps}, probe->step);
            if (kernel.threads.contains(probe->thread)) probe->look(inspector, view_thread(kernel, probe->thread));
        }
    };
    for (size_t index = 0; index < route.ends.size(); index++) {
        const Leg& leg = route.schedule.legs[index];
        chronicler.running = {};
        chronicler.acts.emplace_back();
        walker.wait_for_a_thread();
        if (chronicler.acts.back().deeds.empty()) chronicler.acts.pop_back();
        chronicler.acts.push_back({leg.thread});
        take_probes(leg.reaps, route.ends[index]);
        walker.walk({leg.thread, leg.reaps}, leg.has_stop() ? route.ends[index] : unbounded);
        if (index + 1 < route.ends.size() || !leg.has_stop()) chronicler.end_leg(leg);
    }
    take_probes({}, unbounded);
    return {Narrator(chronicler.acts, chronicler.cast).tell(), chronicler.faults.diagnostics()};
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
