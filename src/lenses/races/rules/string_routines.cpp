// The string and memory routines read whole vectors, past the end of a string and into bytes that may be another
// thread's. So a call counts as the accesses that the C standard describes, and its instructions do not count.
//
// When the C library calls one itself, only the reads count. What printf reads is the program's string. But what it
// writes is its own buffer, under a lock of its own.
#include <bitset>
#include <cctype>

#include "base/bits.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

// Counts are of characters, which may be wide.
class RoutineCall {
public:
    RoutineCall(Watcher& watcher, const StringRoutine& routine, Place place)
        : watcher_(watcher), routine_(routine), place_(place), first_(watcher.argument(0)) {
        if (routine.has_limit) limit_ = watcher.argument(routine.kind == StringRoutine::Kind::Length ? 1 : 2);
    }

    void record() {
        using enum StringRoutine::Kind;
        switch (routine_.kind) {
        case Length: return reads(first_, string_size(first_, limit_));
        case FindCharacter:
        case FindByte: return find();
        case FindLastByte: return reads(first_, limit_);
        case FindString: return find_string();
        case Span:
        case SpanOutside: return span();
        case CompareStrings:
        case CompareIgnoringCase:
        case CompareBytes: return compare();
        case CopyString: return copy_string(first_, routine_.has_limit);
        case AppendString: return append_string();
        case CopyBytes: reads(second(), limit_); return writes(first_, limit_);
        case SetBytes: return writes(first_, limit_);
        }
    }

private:
    static constexpr u64 unlimited = ~u64{0};

    VirtAddr second() const { return VirtAddr(watcher_.argument(1)); }

    void reads(VirtAddr start, u64 count) {
        access_by_routine(watcher_, place_, {start, count * routine_.unit, AccessKind::Read});
    }

    void writes(VirtAddr start, u64 count) {
        if (!calling_function(watcher_).acts_for_program()) return;
        access_by_routine(watcher_, place_, {start, count * routine_.unit, AccessKind::Write});
    }

    u64 string_size(VirtAddr start, u64 limit) const {
        if (routine_.unit == 1) return watcher_.reader(start).measure_string(limit);
        return watcher_.reader(start).count_until(routine_.unit, limit, [](u64 character) { return character == 0; });
    }

    template <typename Test>
    u64 read_until(u64 limit, Test is_last) {
        const u64 count = watcher_.reader(first_).count_until(routine_.unit, limit, is_last);
        reads(first_, count);
        return count;
    }

    std::string read_second_string() {
        std::string text = watcher_.reader(second()).read_text(unlimited);
        reads(second(), text.size() + 1);
        return text;
    }

    void find() {
        const u64 wanted = watcher_.argument(1) & low_mask(8 * routine_.unit);
        const bool is_string = routine_.kind == StringRoutine::Kind::FindCharacter;
        read_until(limit_, [&](u64 found) { return found == wanted || (is_string && found == 0); });
    }

    void find_string() {
        const std::string needle = read_second_string();
        std::string seen;
        read_until(unlimited, [&](u64 character) {
            seen += static_cast<char>(character);
            return character == 0 || seen.ends_with(needle);
        });
    }

    void span() {
        std::bitset<256> is_listed;
        for (const u8 character : read_second_string()) {
            is_listed.set(character);
        }
        const bool stops_at_listed = routine_.kind == StringRoutine::Kind::SpanOutside;
        read_until(unlimited, [&](u64 found) { return found == 0 || is_listed[found] == stops_at_listed; });
    }

    void compare() {
        const bool is_string = routine_.kind != StringRoutine::Kind::CompareBytes;
        const bool ignores_case = routine_.kind == StringRoutine::Kind::CompareIgnoringCase;
        const auto fold = [&](u64 character) -> u64 {
            return ignores_case ? std::tolower(static_cast<u8>(character)) : character;
        };
        MemoryReader others = watcher_.reader(second());
        const u64 count = read_until(limit_, [&](u64 character) {
            const std::optional<u64> other = others.read(routine_.unit);
            return !other || fold(*other) != fold(character) || (is_string && character == 0);
        });
        reads(second(), count);
    }

    // strncpy fills the rest of its count with zeros.
    void copy_string(VirtAddr target, bool fills) {
        const u64 count = string_size(second(), limit_);
        reads(second(), count);
        writes(target, fills ? limit_ : count);
    }

    void append_string() {
        const u64 before = string_size(first_, unlimited);
        reads(first_, before);
        copy_string(first_ + (before - 1) * routine_.unit, false);
    }

    Watcher& watcher_;
    const StringRoutine& routine_;
    Place place_;
    VirtAddr first_;
    u64 limit_ = unlimited;
};

}  // namespace

// realloc copies more than the block that it was given, up to the next one.
void enter_string_routine(Watcher& watcher, const StringRoutine& routine, Place place) {
    const std::vector<PendingCall>& pending = watcher.thread().pending;
    const bool is_in_allocator = !pending.empty() && pending.back().kind == PendingCall::Kind::Allocator;
    if (!is_in_allocator && calling_function(watcher).owner != Owner::OpenMp)
        RoutineCall(watcher, routine, place).record();
}

}  // namespace cutaway::races
