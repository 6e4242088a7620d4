#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/text.h"
#include "explore/report.h"
#include "inspect/diagnose.h"

namespace cutaway::explore {
namespace {

Json show_place(const StackFrame& frame) {
    Json object = {{"function", frame.function}};
    if (!frame.source.file.empty()) object.update({{"file", frame.source.file}, {"line", frame.source.line}});
    return object;
}

Json show(const Witness& witness) {
    const auto show_part = [](const Story::Part& part) { return Json{{"who", part.who}, {"does", part.actions}}; };
    Json object = {{"stdout", witness.printed},
                   {"stderr", witness.errors},
                   {"schedule", witness.schedule},
                   {"when", witness.story.summary},
                   {"steps", transformed(witness.story.parts, show_part)},
                   {"needs_store_buffer", witness.needs_buffer}};
    if (witness.fences) object["fences"] = transformed(*witness.fences, show_place);
    return object;
}

Json show(const Ending& ending) {
    Json object = show(ending.witness);
    object["exit"] = exit_to_json(ending.exit);
    return object;
}

Json show(const Problem& problem) {
    Json object = {{"kind", problem.diagnostics[0].kind}, {"message", problem.diagnostics[0].headline}};
    object.update(show(problem.witness));
    object["diagnoses"] = diagnoses_to_json(problem.diagnostics);
    return object;
}

Json show(const RacingAccess& access) {
    Json object = {{"thread", number_of(access.thread)}, {"access", access.writes ? "write" : "read"}};
    object.update(show_place(access.frame));
    return object;
}

Json show(const FoundRace& found) {
    const Race& race = found.race;
    Json object = {{"kind", race.diagnostic.kind},
                   {"message", race.diagnostic.headline},
                   {"variable", race.variable.name},
                   {"address", format_hex(race.address.value)},
                   {"accesses", {show(race.first), show(race.second)}}};
    if (race.signal != 0) object["signal"] = signal_name(race.signal);
    object.update(show(found.witness));
    return object;
}

template <typename Item>
Json show(const std::vector<Item>& items) {
    return transformed(items, [](const Item& item) { return show(item); });
}

}  // namespace

Json to_json(const Exploration& result) {
    Json object = {{"outputs", show(result.outputs)},
                   {"can_hang", !result.hangs.empty()},
                   {"can_crash", !result.crashes.empty()},
                   {"complete", result.is_complete()},
                   {"races", show(result.races)},
                   {"hangs", show(result.hangs)},
                   {"crashes", show(result.crashes)},
                   {"warnings", show(result.warnings)},
                   {"exits", show(result.exits)},
                   {"cut_by", transformed(result.cuts, [](Cut cut) { return name_of(cut); })},
                   {"states", result.states},
                   {"stdout", result.has_terminal_output ? "terminal" : "pipe"},
                   {"random_schedules", result.random_runs},
                   {"used_symmetry", result.has_used_symmetry},
                   {"memory_model", result.memory_model == MemoryModel::TotalStoreOrder ? "total store order"
                                                                                        : "sequential consistency"}};
    object.update(verdict_to_json(result.verdict(), result.coverage()));
    if (result.preemptions_covered && !result.cuts.empty()) object["preemptions_covered"] = *result.preemptions_covered;
    if (result.wanted)
        object["can_print"] = !result.outputs.empty() ? Json(true) : result.has_all_outputs() ? Json(false) : Json();
    return object;
}

}  // namespace cutaway::explore
