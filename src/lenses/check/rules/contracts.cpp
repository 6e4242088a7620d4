// Checks a call of a string or memory routine by what the C standard says that it reads and writes, as
// AddressSanitizer's interceptors do.
#include <bitset>

#include "lenses/check/rules/rules.h"

namespace cutaway::check {
namespace {

using Kind = StringRoutine::Kind;

constexpr u64 unlimited = ~u64{0};

// Counts are of characters, which may be wide.
class Contract {
public:
    Contract(Checker& checker, const Arguments& arguments)
        : checker_(checker),
          arguments_(arguments),
          routine_(*arguments.routine().string),
          first_(arguments.pointer(0)) {
        const Function* caller = checker.code.location(checker.calls().top().call()).function;
        if (caller != nullptr) level_ = caller->level;
        is_from_c_library_ = caller != nullptr && caller->is_c_library;
        if (routine_.has_limit) limit_ = arguments.number(routine_.kind == Kind::Length ? 1 : 2);
    }

    void check() {
        switch (routine_.kind) {
        case Kind::Length: return examines(first_, string_size(first_, limit_));
        case Kind::FindCharacter:
        case Kind::FindByte: return find();
        case Kind::FindLastByte: reaches(first_, limit_, false); return;
        case Kind::FindString: return find_string();
        case Kind::Span:
        case Kind::SpanOutside: return span();
        case Kind::CopyString: return copy_string();
        case Kind::AppendString: return append_string();
        case Kind::CopyBytes: return copy_bytes();
        case Kind::SetBytes: reaches(first_, limit_, true); return;
        default: return compare();
        }
    }

private:
    Violation access(Pointer pointer, u64 count, bool writes) const {
        return {.use = Violation::Use::Routine,
                .location = arguments_.location(),
                .routine = routine_.name,
                .address = pointer.address,
                .size = count * routine_.unit,
                .writes = writes};
    }

    bool reaches(Pointer pointer, u64 count, bool writes) {
        return check_bounds(checker_, access(pointer, count, writes), pointer.tag, level_);
    }

    // The routine's branches depend on these characters, so they must be defined as well.
    void examines(Pointer pointer, u64 count) {
        check_input(checker_, access(pointer, count, false), pointer.tag, level_);
    }

    // Up to and with the first character that `is_last` accepts.
    template <typename Test>
    u64 count_until(Pointer pointer, u64 limit, Test is_last) const {
        MemoryReader reader(checker_, pointer.address);
        u64 count = 0;
        while (count < limit) {
            const std::optional<u64> character = reader.read(routine_.unit);
            count++;
            if (!character || is_last(*character)) break;
        }
        return count;
    }

    u64 string_size(Pointer pointer, u64 limit = unlimited) const {
        return count_until(pointer, limit, [](u64 character) { return character == 0; });
    }

    std::string second_string() {
        const Pointer second = arguments_.pointer(1);
        std::string text;
        examines(second, count_until(second, unlimited, [&](u64 character) {
                     if (character != 0) text += static_cast<char>(character);
                     return character == 0;
                 }));
        return text;
    }

    void find() {
        const u64 wanted = arguments_.number(1, routine_.unit);
        const bool is_string = routine_.kind == Kind::FindCharacter;
        examines(first_,
                 count_until(first_, limit_, [&](u64 found) { return found == wanted || (is_string && found == 0); }));
    }

    void find_string() {
        const std::string needle = second_string();
        std::string seen;
        examines(first_, count_until(first_, needle.empty() ? 0 : unlimited, [&](u64 character) {
                     seen += static_cast<char>(character);
                     return character == 0 || (seen.back() == needle.back() && seen.ends_with(needle));
                 }));
    }

    void span() {
        std::bitset<256> is_listed;
        for (const u8 character : second_string()) {
            is_listed.set(character);
        }
        const bool stops_at_listed = routine_.kind == Kind::SpanOutside;
        examines(first_, count_until(first_, unlimited,
                                     [&](u64 found) { return found == 0 || is_listed[found] == stops_at_listed; }));
    }

    void compare() {
        const Pointer second = arguments_.pointer(1);
        const bool is_string = routine_.kind != Kind::CompareBytes;
        // memcmp may read all that it is given, though the library knows when its own does not.
        if (!is_string && is_program_code(level_)) {
            if (!reaches(first_, limit_, false) || !reaches(second, limit_, false)) return;
        }
        const auto fold = [this](u64 character) {
            const bool is_folded = routine_.kind == Kind::CompareIgnoringCase && character >= 'A' && character <= 'Z';
            return is_folded ? character - 'A' + 'a' : character;
        };
        MemoryReader others(checker_, second.address);
        const u64 count = count_until(first_, limit_, [&](u64 character) {
            const std::optional<u64> other = others.read(routine_.unit);
            return !other || fold(*other) != fold(character) || (is_string && character == 0);
        });
        examines(first_, count);
        examines(second, count);
    }

    void copy_bytes() {
        constexpr u64 longest_buffer = 64 << 10;
        const Pointer source = arguments_.pointer(1);
        reaches(source, limit_, false);
        reaches(first_, limit_, true);
        if (is_from_c_library_ && limit_ <= longest_buffer) {
            note_library_copy(checker_, first_.address, source.address, limit_, arguments_.location());
        }
    }

    // strncpy fills the rest of its count with zeros.
    void copy_string() {
        const Pointer source = arguments_.pointer(1);
        const u64 count = string_size(source, limit_);
        examines(source, count);
        reaches(first_, routine_.has_limit ? limit_ : count, true);
    }

    // strncat adds a NUL beyond its count.
    void append_string() {
        const Pointer source = arguments_.pointer(1);
        const u64 before = string_size(first_);
        examines(first_, before);
        examines(source, string_size(source, limit_));
        const u64 added = string_size(source, limit_ == unlimited ? limit_ : limit_ + 1);
        reaches(first_, before - 1 + added, true);
    }

    Checker& checker_;
    const Arguments& arguments_;
    const StringRoutine& routine_;
    Pointer first_;
    u64 limit_ = unlimited;
    CheckLevel level_ = CheckLevel::Library;
    bool is_from_c_library_ = false;
};

}  // namespace

void check_contract(Checker& checker, const Arguments& arguments) {
    if (!checker.thread().is_in_allocator()) Contract(checker, arguments).check();
}

}  // namespace cutaway::check
