#include "explore/schedule.h"

#include <charconv>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"

namespace cutaway::explore {
namespace {

constexpr std::string_view terminal_mark = "tty,";
constexpr std::string_view atomics_mark = "atomics,";

std::string to_text(const Segment& segment) {
    if (segment.thread == Pid{}) return segment.delay == 0 ? "t" : fmt::format("t+{}", segment.delay);
    std::string text = std::to_string(static_cast<i32>(segment.thread));
    if (segment.drains == Segment::all_stores) return text + 'd';
    if (segment.drains > 0) return fmt::format("{}d.{}", text, segment.drains);
    if (segment.holds) text += 'h';
    if (segment.reaps != Pid{}) text += fmt::format("+{}", static_cast<i32>(segment.reaps));
    if (!segment.call.empty()) text += ':' + segment.call;
    if (segment.offset) text += fmt::format("@{:x}", *segment.offset);
    if (segment.count > 1) text += fmt::format(".{}", segment.count);
    return text;
}

std::string ending_of(const Schedule& schedule) {
    if (!schedule.checksum) return "";
    std::string ending = fmt::format("={:04x}", *schedule.checksum);
    if (schedule.edition == KernelEdition::First) return ending;
    return fmt::format("{}v{}", ending, static_cast<unsigned>(schedule.edition));
}

class Parser {
public:
    explicit Parser(std::string_view text) : rest_(trim(text)) {}

    Schedule parse() {
        Schedule schedule = {.has_terminal_output = take(terminal_mark), .has_atomic_marks = take(atomics_mark)};
        do {
            schedule.segments.push_back(parse_segment());
        } while (take(","));
        if (take("=")) {
            schedule.checksum = parse_number<u16>(16);
            schedule.edition = parse_edition();
        }
        if (!rest_.empty()) fail();
        return schedule;
    }

private:
    KernelEdition parse_edition() {
        if (!take("v")) return KernelEdition::First;
        const auto edition = static_cast<KernelEdition>(parse_positive<u8>());
        if (edition > latest_edition) throw Error(tr("The schedule is from a newer Cutaway. Use that one."));
        return edition;
    }

    Segment parse_segment() {
        if (take("t")) return {.delay = take("+") ? parse_positive<Nanoseconds>() : 0};
        Segment segment = {Pid{parse_positive<i32>()}};
        if (take("d")) {
            segment.drains = take(".") ? parse_positive<u32>() : Segment::all_stores;
            return segment;
        }
        segment.holds = take("h");
        if (take("+")) segment.reaps = Pid{parse_positive<i32>()};
        if (take(":")) {
            segment.call = rest_.substr(0, rest_.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_"));
            if (segment.call.empty()) fail();
            rest_.remove_prefix(segment.call.size());
        } else if (take("@")) {
            segment.offset = parse_number<u64>(16);
        }
        if (segment.has_stop() && take(".")) segment.count = parse_positive<u64>();
        return segment;
    }

    template <typename Number>
    Number parse_number(int base) {
        Number value = 0;
        const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
        if (error != std::errc()) fail();
        rest_.remove_prefix(end - rest_.data());
        return value;
    }

    template <typename Number>
    Number parse_positive() {
        if (rest_.starts_with('0') || rest_.starts_with('-')) fail();
        return parse_number<Number>(10);
    }

    bool take(std::string_view word) {
        if (!rest_.starts_with(word)) return false;
        rest_.remove_prefix(word.size());
        return true;
    }

    [[noreturn]] void fail() const {
        constexpr size_t most_shown = 20;
        if (rest_.empty())
            throw Error(tr("The schedule ends too soon. Copy all of one that 'cutaway explore' printed."));
        throw Error(tr("The schedule cannot be read from '{}' on. Copy one that 'cutaway explore' printed.",
                       printable(rest_.substr(0, most_shown))));
    }

    std::string_view rest_;
};

}  // namespace

std::string to_text(const Schedule& schedule) {
    const auto segments = transformed(schedule.segments, [](const Segment& segment) { return to_text(segment); });
    return fmt::format("{}{}{}{}", schedule.has_terminal_output ? terminal_mark : "",
                       schedule.has_atomic_marks ? atomics_mark : "", fmt::join(segments, ","), ending_of(schedule));
}

Schedule parse_schedule(std::string_view text) {
    return Parser(text).parse();
}

}  // namespace cutaway::explore
