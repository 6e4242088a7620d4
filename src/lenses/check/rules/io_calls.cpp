// Checks a call of a function such as printf, fgets or read: its format, the size that it is given, and whether it
// keeps to the member or row that it is given. What it does to other objects, its own instructions show.
//
// How much such a function writes depends on its input, so that is judged by its result, when it returns.
#include "base/bits.h"
#include "lenses/check/rules/calls.h"
#include "lenses/check/rules/formats.h"
#include "lenses/check/rules/rules.h"

namespace cutaway::check {
namespace {

Violation access_by(const ShadowThread::IoCall& call, VirtAddr address, u64 size, bool writes) {
    return {.use = Violation::Use::Routine,
            .location = call.location,
            .routine = call.function->name,
            .address = address,
            .size = size,
            .writes = writes};
}

// The place of each argument after the format. On x86-64, floats have eight registers of their own.
std::vector<std::optional<ArgumentPlace>> place_arguments(const CpuState& cpu, unsigned first,
                                                          const std::vector<Conversion>& conversions) {
    constexpr unsigned integer_registers = 6;
    constexpr unsigned float_registers = 8;
    const unsigned word = word_size_of(cpu.mode);
    const bool has_registers = cpu.mode == CpuMode::Bits64;
    std::vector<std::optional<ArgumentPlace>> places;
    unsigned integers = first;
    unsigned floats = 0;
    VirtAddr stack = place_of_argument(cpu, has_registers ? integer_registers : first).on_stack;
    for (const Conversion& conversion : conversions) {
        if (conversion.argument != places.size()) break;  // they are named out of order
        const bool is_float = conversion.wanted == FormatMismatch::Wanted::Float;
        const u64 size = is_float || conversion.wanted == FormatMismatch::Wanted::Integer ? conversion.size : word;
        if (has_registers && !is_float && integers < integer_registers) {
            places.emplace_back(place_of_argument(cpu, integers++));
        } else if (has_registers && is_float && size == sizeof(double) && floats++ < float_registers) {
            places.emplace_back();
        } else {
            if (has_registers && size > word) stack = VirtAddr(align_up(stack.value, size));
            places.emplace_back(ArgumentPlace{.on_stack = stack});
            stack += align_up(size, word);
        }
    }
    return places;
}

class IoCallEntry {
public:
    IoCallEntry(Checker& checker, const Arguments& arguments)
        : checker_(checker),
          arguments_(arguments),
          function_(*arguments.routine().io),
          word_(checker.thread().word_size()),
          call_{checker.calls().depth(), &function_, arguments.location()} {}

    void check() {
        if (function_.use != IoFunction::Use::None) read_buffer();
        if (function_.format) read_format();
        const bool writes_part =
            call_.part && function_.use != IoFunction::Use::ReadsString && function_.use != IoFunction::Use::ReadsBytes;
        if (!writes_part && !call_.bad_size && call_.strings.empty() && !call_.has_bad_format) return;
        checker_.thread().io_calls.push_back(std::move(call_));
        checker_.calls().top().watch_return();
    }

private:
    void read_buffer() {
        using enum IoFunction::Use;
        const Pointer buffer = arguments_.pointer_at(place_of_argument(arguments_.cpu(), function_.buffer));
        call_.buffer = buffer.address;
        const u64 size = function_.size ? arguments_.unchecked(*function_.size) : 0;
        call_.item_size = function_.count ? size : 1;
        const i64 claimed = function_.count ? size * arguments_.unchecked(*function_.count) : size;
        call_.size = sign_extend(claimed, function_.has_int_size ? 32 : 8 * word_);

        const bool is_bytes = function_.use == ReadsBytes || function_.use == WritesBytes;
        call_.part = is_bytes
                         ? find_part_for_bytes(checker_, arguments_, function_.buffer, buffer.address, call_.size, true)
                         : find_part(checker_, arguments_, function_.buffer, buffer.address);
        if (function_.use == ReadsString || function_.use == ReadsBytes) {
            if (call_.part)
                check_read(buffer, is_bytes ? call_.size : string_size(checker_, buffer.address), call_.part);
        } else if (function_.size && arguments_.is_defined(*function_.size, sizeof(u32))) {
            judge_size(buffer);
        }
    }

    // A read that leaves the whole object is that object's overflow, which the library's own code will show.
    void check_read(Pointer pointer, u64 size, const std::optional<ArrayPlace>& part) {
        const std::optional<Object> object = object_of(checker_, pointer);
        if (object && (!object->is_live() || !object->contains(pointer.address, size))) return;
        if (!checker_.space().shadow.first_undefined(pointer.address, size))
            check_part(checker_, access_by(call_, pointer.address, size, false), part);
    }

    void judge_size(Pointer buffer) {
        call_.object = object_of(checker_, buffer);
        if (call_.object && (!call_.object->is_live() || buffer.address - call_.object->begin() > call_.object->size))
            call_.object.reset();
        std::optional<u64> room;
        if (call_.object) room = call_.object->end() - buffer.address;
        if (call_.part) room = call_.part->start + call_.part->array->size() - buffer.address;
        if (call_.size < 0 || (room && static_cast<u64>(call_.size) > *room)) {
            call_.bad_size = {call_.size, room, call_.part ? call_.part->array : nullptr};
        }
    }

    void read_format() {
        constexpr size_t longest_format = 1 << 16;
        const std::string format =
            MemoryReader(checker_, VirtAddr(arguments_.unchecked(*function_.format))).read_text(longest_format);
        const std::vector<Conversion> conversions = parse_format(format, function_.scans(), word_);
        const unsigned first = *function_.format + 1;
        const auto places = place_arguments(arguments_.cpu(), first, conversions);
        for (size_t index = 0; index < conversions.size(); index++) {
            const Conversion& conversion = conversions[index];
            const std::optional<Pointer> pointer = index < places.size() && places[index]
                                                       ? std::optional(arguments_.pointer_at(*places[index]))
                                                       : std::nullopt;
            if (!check_argument(conversion, first + conversion.argument, pointer)) return;
            if (pointer) note_string(conversion, first + conversion.argument, *pointer);
        }
        if (arguments_.note() == nullptr) count_floats(conversions, first);
    }

    void report_mismatch(const Conversion& conversion, unsigned index, const ArgumentNote* argument, bool is_missing) {
        const Details details = FormatMismatch{std::string(conversion.text),
                                               conversion.wanted,
                                               conversion.size,
                                               index + 1,
                                               argument,
                                               is_missing,
                                               function_.scans()};
        report(checker_, {.kind = FindingKind::FormatMismatch,
                          .use = Violation::Use::Value,
                          .location = call_.location,
                          .routine = function_.name,
                          .details = &details});
        call_.has_bad_format = true;
    }

    // scanf's store of a number that is too wide for its variable is that variable's overflow.
    bool check_argument(const Conversion& conversion, unsigned index, const std::optional<Pointer>& pointer) {
        const CallNote* note = arguments_.note();
        if (note == nullptr) return true;
        const ArgumentNote* argument = index < note->arguments.size() ? &note->arguments[index] : nullptr;
        if (argument != nullptr && suits(conversion, *argument, word_)) return true;
        const bool is_pointer = argument != nullptr && argument->type.kind == TypeNote::Kind::Pointer;
        const std::optional<Object> target =
            is_pointer && pointer && function_.scans() ? object_of(checker_, *pointer) : std::nullopt;
        if (target && !target->contains(pointer->address, conversion.size)) return true;
        report_mismatch(conversion, index, argument, argument == nullptr);
        return false;
    }

    // Without notes, all that shows is how many floats there are in registers, since the caller says so in %al.
    void count_floats(const std::vector<Conversion>& conversions, unsigned first) {
        constexpr u64 float_registers = 8;
        const Function& caller = *checker_.code.location(checker_.calls().top().call()).function;
        const u64 given = arguments_.cpu()[Rax] & 0xff;
        if (word_ != sizeof(u64) || caller.scope == nullptr || caller.obstacle == Obstacle::Assembly ||
            given >= float_registers)
            return;
        std::set<unsigned> floats;
        for (const Conversion& conversion : conversions) {
            if (conversion.wanted == FormatMismatch::Wanted::Float && conversion.size == sizeof(double))
                floats.insert(conversion.argument);
            if (floats.size() > given) return report_mismatch(conversion, first + conversion.argument, nullptr, false);
        }
    }

    void note_string(const Conversion& conversion, unsigned index, Pointer pointer) {
        const bool is_string = conversion.wanted == FormatMismatch::Wanted::String && conversion.size == 1;
        if (!pointer.address || conversion.has_unknown_limit || (!is_string && !function_.scans())) return;
        const std::optional<ArrayPlace> part = find_part(checker_, arguments_, index, pointer.address);
        if (function_.scans()) {
            const u64 size = conversion.letter == 'c' ? conversion.limit.value_or(1) : is_string ? 0 : conversion.size;
            if (conversion.letter != 'n') assignments_++;
            if (part) call_.strings.push_back({pointer.address, size, part, assignments_});
            return;
        }
        constexpr u64 nearby = 1 << 20;
        const bool may_overlap =
            function_.use == IoFunction::Use::Prints && pointer.address - call_.buffer + nearby < 2 * nearby;
        if (!part && !may_overlap) return;
        const u64 size = string_size(checker_, pointer.address, conversion.limit.value_or(~u64{0}));
        if (part) check_read(pointer, size, part);
        if (may_overlap && pointer.address + size > call_.buffer) call_.strings.push_back({pointer.address, size});
    }

    Checker& checker_;
    const Arguments& arguments_;
    const IoFunction& function_;
    unsigned word_;
    ShadowThread::IoCall call_;
    i64 assignments_ = 0;
};

u64 bytes_written(const Checker& checker, const ShadowThread::IoCall& call, u64 result) {
    return call.function->bytes_written(result, checker.thread().word_size(), call.item_size, call.size,
                                        [&] { return string_size(checker, call.buffer); });
}

void check_scanned(Checker& checker, const ShadowThread::IoCall& call, i64 assignments) {
    for (const ShadowThread::IoCall::String& target : call.strings) {
        if (target.assignment > assignments) break;
        const u64 size = target.size != 0 ? target.size : string_size(checker, target.start);
        check_part(checker, access_by(call, target.start, size, true), target.part);
    }
}

}  // namespace

void enter_io_function(Checker& checker, const Arguments& arguments) {
    const Function* caller = checker.code.location(checker.calls().top().call()).function;
    const bool is_called = checker.calls().top().return_slot() == arguments.return_slot();
    if (caller == nullptr || !is_program_code(caller->level) || !is_called || checker.thread().is_in_allocator())
        return;
    IoCallEntry(checker, arguments).check();
}

void leave_io_function(Checker& checker, u64 result) {
    const ShadowThread::IoCall& call = checker.thread().io_calls.back();
    if (checker.thread().faulty_call != 0 || call.has_bad_format) return;
    if (call.function->scans()) return check_scanned(checker, call, static_cast<i32>(result));

    const Violation written = access_by(call, call.buffer, bytes_written(checker, call, result), true);
    if (!check_part(checker, written, call.part)) return;
    for (const ShadowThread::IoCall::String& source : call.strings) {
        if (!check_overlap(checker, written, source.start, source.size)) return;
    }
    if (!call.bad_size) return;
    const Details details = *call.bad_size;
    report(checker, {.kind = FindingKind::BadSize,
                     .use = Violation::Use::Value,
                     .location = call.location,
                     .routine = call.function->name,
                     .address = call.buffer,
                     .object = call.object,
                     .details = &details});
}

}  // namespace cutaway::check
