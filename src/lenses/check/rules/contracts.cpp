// Checks a call of a string or memory routine by what the C standard says that it reads and writes, as
// AddressSanitizer's interceptors do.
#include <bitset>
#include <limits>

#include "base/bits.h"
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
        has_note_ = is_program_code(level_) && arguments.note() != nullptr;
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

    // The first two arguments are those that may point into a member or a row.
    std::optional<ArrayPlace> part_of(Pointer pointer, u64 size, bool writes) const {
        if (!has_note_) return std::nullopt;
        const unsigned index =
            writes || (pointer.address == first_.address && routine_.kind != Kind::CopyBytes) ? 0 : 1;
        const bool is_bytes = routine_.kind == Kind::CopyBytes || routine_.kind == Kind::SetBytes ||
                              routine_.kind == Kind::CompareBytes || routine_.kind == Kind::FindByte ||
                              routine_.kind == Kind::FindLastByte;
        if (!is_bytes) return find_part(checker_, arguments_, index, pointer.address);
        const bool may_be_struct = !writes || routine_.kind == Kind::SetBytes;
        const u64 claimed = routine_.has_limit ? limit_ * routine_.unit : size;
        return find_part_for_bytes(checker_, arguments_, index, pointer.address, claimed, may_be_struct);
    }

    bool is_plainly_inside(Pointer pointer, u64 count) const {
        return !has_note_ && count <= std::numeric_limits<i32>::max() &&
               checker_.cache.allows(pointer.tag, pointer.address, count * routine_.unit);
    }

    bool is_plainly_defined(Pointer pointer, u64 count) const {
        return is_plainly_inside(pointer, count) &&
               !checker_.space().shadow.first_undefined(pointer.address, count * routine_.unit);
    }

    bool reaches(Pointer pointer, u64 count, bool writes) {
        if (is_plainly_inside(pointer, count)) return true;
        const Violation bytes = access(pointer, count, writes);
        return check_bounds(checker_, bytes, pointer.tag, level_) && check_sign(bytes) &&
               check_part(checker_, bytes, part_of(pointer, bytes.size, writes));
    }

    // The routine's branches depend on these characters, so they must be defined as well.
    void examines(Pointer pointer, u64 count) {
        if (is_plainly_defined(pointer, count)) return;
        const Violation bytes = access(pointer, count, false);
        if (check_input(checker_, bytes, pointer.tag, level_))
            check_part(checker_, bytes, part_of(pointer, bytes.size, false));
    }

    // No object is that large, whether or not the pointer's own is known.
    bool check_sign(const Violation& bytes) {
        const i64 size = sign_extend(bytes.size, 8 * checker_.thread().word_size());
        if (size >= 0 || !is_program_code(level_)) return true;
        report_negative_size(checker_, size, bytes.location, bytes.routine);
        return false;
    }

    void writes_apart(u64 count, Pointer source, u64 source_count) {
        if (reaches(first_, count, true) && is_program_code(level_)) {
            check_overlap(checker_, access(first_, count, true), source.address, source_count * routine_.unit);
        }
    }

    // Up to and with the first character that `is_last` accepts.
    template <typename Test>
    u64 count_until(Pointer pointer, u64 limit, Test is_last) const {
        return MemoryReader(checker_, pointer.address).count_until(routine_.unit, limit, is_last);
    }

    u64 string_size(Pointer pointer, u64 limit = unlimited) const {
        if (routine_.unit == 1) return check::string_size(checker_, pointer.address, limit);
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

    // Where a comparison stops matters only if some byte that it may reach is out of bounds or undefined.
    void compare() {
        constexpr u64 short_string = 256;
        const Pointer second = arguments_.pointer(1);
        const bool is_string = routine_.kind != Kind::CompareBytes;
        const u64 longest =
            is_string ? (routine_.unit == 1 ? string_size(first_, std::min(limit_, short_string)) : short_string)
                      : limit_;
        if (longest < short_string && is_plainly_defined(first_, longest) && is_plainly_defined(second, longest))
            return;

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
        const bool is_negative = sign_extend(limit_, 8 * checker_.thread().word_size()) < 0;
        if (!is_negative) reaches(source, limit_, false);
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
        writes_apart(routine_.has_limit ? limit_ : count, source, count);
    }

    // strncat adds a NUL beyond its count.
    void append_string() {
        const Pointer source = arguments_.pointer(1);
        const u64 before = string_size(first_);
        examines(first_, before);
        examines(source, string_size(source, limit_));
        const u64 added = string_size(source, limit_ == unlimited ? limit_ : limit_ + 1);
        writes_apart(before - 1 + added, source, string_size(source, limit_));
    }

    Checker& checker_;
    const Arguments& arguments_;
    const StringRoutine& routine_;
    Pointer first_;
    u64 limit_ = unlimited;
    CheckLevel level_ = CheckLevel::Library;
    bool is_from_c_library_ = false;
    bool has_note_ = false;
};

}  // namespace

void check_contract(Checker& checker, const Arguments& arguments) {
    if (!checker.thread().is_in_allocator()) Contract(checker, arguments).check();
}

bool check_overlap(Checker& checker, Violation written, VirtAddr source, u64 size) {
    const bool lie_apart = source - written.address >= written.size && written.address - source >= size;
    if (lie_apart || size == 0 || written.size == 0) return true;
    const Details details = Overlap{source, size};
    written.kind = FindingKind::Overlap;
    written.writes = false;  // nothing outside the destination is spoilt, so the run can go on
    written.details = &details;
    report(checker, written);
    return false;
}

// Compilers themselves call memcpy to assign a struct to itself. A size that overflows is told as that.
void check_memcpy(Checker& checker, const Arguments& arguments) {
    const Pointer target = arguments.pointer_at(place_of_argument(arguments.cpu(), 0));
    const VirtAddr source(arguments.unchecked(1));
    const u64 size = arguments.unchecked(2);
    if (target.address == source || std::min(source - target.address, target.address - source) >= size) return;
    const std::optional<Object> object = object_of(checker, target);
    const bool are_apart = arguments.pointer_at(place_of_argument(arguments.cpu(), 1)).tag != target.tag && object &&
                           !object->contains(source);
    if (are_apart || (object && !object->contains(std::max(target.address, source), size)) ||
        sign_extend(size, 8 * checker.thread().word_size()) < 0)
        return;
    const Violation written = {.use = Violation::Use::Routine,
                               .location = arguments.location(),
                               .routine = "memcpy",
                               .address = target.address,
                               .size = size};
    check_overlap(checker, written, source, size);
}

}  // namespace cutaway::check
