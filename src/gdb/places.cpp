#include "gdb/places.h"

#include "base/error.h"
#include "base/messages.h"
#include "base/scanning.h"
#include "base/text.h"
#include "report/layout.h"

namespace cutaway::gdb {
namespace {

std::string describe_position(Inspector& inspector, const ThreadView& thread) {
    std::string address = format_hex(thread.registers.rip.value);
    const Backtrace backtrace = name_frames(inspector, unwind_stack(inspector, thread, 1));
    if (backtrace.frames.empty()) return address;
    const StackFrame& frame = backtrace.frames.front();
    const std::string name = frame.source.file.empty() ? frame.function : frame.source.file_and_line();
    return name.empty() ? address : fmt::format("{} ({})", address, printable(name));
}

}  // namespace

Place place_here(const std::shared_ptr<Run>& run, Debuggee& debuggee, Pid thread) {
    return {run, run->history().course_so_far(), debuggee.visit_of(thread),
            describe_position(debuggee.inspector(), view_thread(debuggee.kernel(), thread))};
}

Place start_of_run(const Place& place) {
    return {place.run, place.run->history().course(), {.process = first_pid, .thread = first_pid}};
}

Place end_of_run(const Place& place) {
    const History& history = place.run->history();
    Visit end = place.visit;
    end.moment = history.frontier();
    end.thread = {};  // whichever runs then
    const SpooledList<Event>& events = history.landmarks();
    const auto ahead = std::ranges::lower_bound(events, place.visit.moment, {}, &Event::moment);
    for (auto next = ahead; next != events.end(); ++next) {
        const Event event = *next;
        if (event.process != end.process) continue;
        if (event.as<Event::Exec>() != nullptr && event.moment > 0) end.since = event.moment + 1;
        if (event.as<ExitStatus>() != nullptr) {
            end.moment = event.moment;
            break;
        }
    }
    return {place.run, history.course(), end};
}

u64 NumberedPlaces::existing(std::string_view number) const {
    const std::optional<u64> value = number_from<u64>(number);
    if (value && places_.contains(*value)) return *value;
    throw Error(is_checkpoint_ ? tr("No checkpoint number {}.", printable(number))
                               : tr("No bookmark #{}.", printable(number)));
}

std::string NumberedPlaces::keep(Place place) {
    const std::string& where = (places_[++last_number_] = std::move(place)).where;
    const std::string sentence = is_checkpoint_ ? tr("Checkpoint {} at {}", last_number_, where)
                                                : tr("Saved bookmark {} at {}", last_number_, where);
    return sentence + '\n';
}

std::string NumberedPlaces::list() const {
    if (places_.empty()) return (is_checkpoint_ ? tr("No checkpoints.") : tr("No bookmarks.")) + '\n';
    Table table({{tr("ID")}, {tr("When"), Align::Right}, {tr("Where")}});
    for (const auto& [number, place] : places_) {
        table.add_row({std::to_string(number), std::to_string(place.visit.moment), place.where});
    }
    return table.render(Style());
}

std::string NumberedPlaces::forget(std::string_view numbers) {
    if (numbers.empty()) {
        if (is_checkpoint_) throw Error(tr("'delete checkpoint' needs a number. 'info checkpoints' lists them."));
        places_.clear();
        return "";
    }
    Fields range(numbers);
    const u64 first = existing(range.until('-'));
    const u64 last = range.is_empty() ? first : existing(range.rest());
    std::string text;
    for (u64 number = first; number <= last; number++) {
        if (places_.erase(number) > 0 && is_checkpoint_) text += tr("Deleted checkpoint {}.", number) + '\n';
    }
    return text;
}

}  // namespace cutaway::gdb
