#include "lenses/check/explain/stories.h"

#include "base/messages.h"
#include "base/text.h"
#include "lenses/check/explain/expressions.h"
#include "lenses/check/rules/calls.h"

namespace cutaway::check {
namespace {

bool mentions(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

class Story {
public:
    Story(Checker& checker, const Violation& violation)
        : checker_(checker),
          violation_(violation),
          told_(begin_story(checker, violation.handed_over
                                         ? name_trace(checker, *violation.handed_over)
                                         : name_frames(checker.inspector, backtrace(checker, violation.location)))),
          expression_(violation.use == Violation::Use::Instruction
                          ? mark_access(checker, told_.backtrace, violation.size)
                          : mark_expression(told_.backtrace)) {
        if (violation.object) object_ = describe_object(checker, *violation.object);
        if (violation.size != 0)
            told_.access = {violation.address, violation.writes ? Access::Write : Access::Read, violation.size,
                            object_.name};
    }

    Diagnostic tell() {
        switch (violation_.kind) {
        case FindingKind::UseAfterFree: tell_use_after_free(); break;
        case FindingKind::UseAfterReturn: tell_use_after_return(); break;
        case FindingKind::DoubleFree: tell_double_free(); break;
        case FindingKind::InvalidFree: tell_invalid_free(); break;
        case FindingKind::MismatchedFree: tell_mismatched_free(); break;
        case FindingKind::Uninitialised: tell_uninitialised(); break;
        default: tell_overflow();
        }
        return std::move(told_);
    }

private:
    void note(std::string sentence) { told_.notes.push_back(std::move(sentence)); }

    void show(const std::optional<RelatedPlace>& related_place) {
        if (related_place) told_.related_places.push_back(*related_place);
    }

    // The library function that the user's line called, if the violation is inside one.
    std::string called_function() const {
        const std::vector<StackFrame>& frames = told_.backtrace.frames;
        const StackFrame* users = told_.backtrace.users_frame();
        if (users == nullptr) return std::string(violation_.routine);
        if (users == frames.data()) return std::string(violation_.routine);
        std::string name = abbreviate_function_name(users[-1].function);
        // The headers turn scanf into __isoc99_scanf, and a static program has strlen as __strlen_sse2.
        if (name.starts_with("__isoc")) name.erase(0, name.find('_', 2) + 1);
        const bool is_direct = users - 1 == frames.data() && !violation_.routine.empty();
        return is_direct && name.starts_with('_') ? std::string(violation_.routine) : name;
    }

    // Who read or wrote: "strcpy", "'a[i]'"
    std::string subject() const {
        if (std::string called = called_function(); !called.empty()) return called;
        return !pointer_in(expression_).empty() && is_quotable() ? fmt::format("'{}'", expression_) : tr("this line");
    }

    bool is_quotable() const {
        constexpr size_t longest_quote = 40;
        return expression_.size() > 1 && expression_.size() <= longest_quote;
    }

    i64 offset() const { return static_cast<i64>(violation_.address - object_.start); }

    void tell_overflow() {
        const StackFrame* frame = told_.backtrace.users_frame();
        const Overflow overflow = {violation_, object_, called_function(), expression_,
                                   frame != nullptr ? frame->source : SourcePlace()};
        const bool starts_inside = overflow.starts_inside();
        // A function such as fgets writes in pieces, whose sizes mean nothing to its caller.
        const bool is_whole_value = overflow.called.ends_with("scanf") && !overflow.is_text();
        const bool is_piece =
            offset() > 0 && !overflow.called.empty() && overflow.called != violation_.routine && !is_whole_value;
        const std::string& object = object_.name;
        if (offset() < 0) {
            told_.headline = violation_.writes ? tr("{} writes before the start of {}", subject(), object)
                                               : tr("{} reads before the start of {}", subject(), object);
        } else if (starts_inside && !is_piece) {
            const std::string bytes = count_bytes(violation_.size);
            told_.headline = violation_.writes
                                 ? tr("{} writes {}, and runs off the end of {}", subject(), bytes, object)
                                 : tr("{} reads {}, and runs off the end of {}", subject(), bytes, object);
        } else {
            told_.headline = violation_.writes ? tr("{} writes past the end of {}", subject(), object)
                                               : tr("{} reads past the end of {}", subject(), object);
        }
        if (violation_.is_guess) note(tr("Where the pointer came from is not known, so this is the nearest block."));
        if (offset() >= 0 && has_wrong_size(checker_, object_)) {
            tell_short_allocation(*object_.element);
        } else if (is_piece) {
            note(tr("It needs at least {}, but there is room for only {}.", count_bytes(offset() + violation_.size),
                    format_count(object_.size)));
        } else {
            tell_arithmetic(overflow);
        }
        told_.help = advise(checker_, overflow);
        tell_neighbours(starts_inside ? object_.start + object_.size : violation_.address);
        show(object_.birthplace);
    }

    void tell_short_allocation(const DataType& type) {
        const std::string asked = count_bytes(object_.size);
        note(object_.size < type.size
                 ? tr("'{}' asked for {}, but a {} takes {}.", object_.call, asked, type.name, type.size)
                 : tr("'{}' asked for {}. Each {} takes {}, so that is room for only {}.", object_.call, asked,
                      type.name, type.size, object_.size / type.size));
    }

    void tell_arithmetic(const Overflow& overflow) {
        if (overflow.starts_inside()) {
            const std::string over = format_count(offset() + violation_.size - object_.size);
            const std::string room = count_bytes(object_.size - offset());
            note(offset() == 0 ? tr("There is room for {}, so that is {} too many.", room, over)
                               : tr("It starts at offset {}, which leaves room for {}, so that is {} too many.",
                                    offset(), room, over));
        } else if (const std::optional<i64> index = overflow.index()) {
            const u64 count = object_.size / object_.element->size;
            note(tr_plural("That is element {}, but there is only {} of type {}, numbered {}.",
                           "That is element {}, but there are only {} of type {}, numbered 0 to {}.", count, *index,
                           format_count(count), object_.element->name, count - 1));
        } else {
            note(tr("The access is at offset {}, but the object has only {}.", offset(), count_bytes(object_.size)));
        }
    }

    // A long write may destroy several things.
    void tell_neighbours(VirtAddr first) {
        constexpr u64 furthest = 256;
        constexpr size_t most_named = 4;
        const u64 length = std::min(violation_.address + violation_.size - first, violation_.writes ? furthest : 1);
        std::vector<std::string> names;
        for (u64 step = 0; step < length && names.size() < most_named;
             step += violation_.size > sizeof(u64) ? sizeof(u32) : length) {
            if (first + step - object_.start < object_.size) continue;
            std::string name = name_neighbour(checker_, first + step, violation_.location);
            const auto is_same = [&](const std::string& known) {
                return known.substr(0, known.find('[')) == name.substr(0, name.find('['));
            };
            if (std::ranges::none_of(names, is_same)) names.push_back(std::move(name));
        }
        if (names.empty()) return;
        std::string list = names[0];
        for (size_t index = 1; index < names.size(); index++) {
            list = tr("{}, then {}", list, names[index]);
        }
        note(violation_.writes ? tr("What it really writes to is {}.", list) : tr("What it really reads is {}.", list));
    }

    void show_death(const std::string& sentence) { show(point_at(checker_, violation_.object->death, sentence)); }

    // The function that the user's code called, to allocate or to free.
    const Function* called_in(StackTraceId trace) const {
        return checker_.code.location(checker_.code.trace(trace)[0]).function;
    }

    bool is_call_of(StackTraceId trace, Routine::Kind kind) const {
        const Function* function = called_in(trace);
        return function != nullptr && function->routine && function->routine->kind == kind;
    }

    bool is_call_of(StackTraceId trace, std::string_view name) const {
        const Function* function = called_in(trace);
        return function != nullptr && function->routine && function->routine->name == name;
    }

    bool was_moved_by_realloc() const { return is_call_of(violation_.object->death, "realloc"); }

    std::string advise_on_dangling_pointer() const {
        if (was_moved_by_realloc()) {
            return tr(
                "After realloc, use only the pointer that it returns. Keep an index instead of a pointer into the "
                "block.");
        }
        const Function* function = called_in(violation_.object->death);
        const std::string freer = function != nullptr ? name_function(*function) : "";
        const auto is_of = [&](std::string_view type) { return freer.starts_with("std::") && mentions(freer, type); };
        if (is_of("_ptr<"))
            return tr(
                "A smart pointer frees what it owns when it is reset or destroyed. A plain pointer to that dangles "
                "afterwards.");
        if (is_of("vector<") || is_of("basic_string<") || is_of("deque<")) {
            return tr(
                "A pointer, reference or iterator into a string or container is good only until that "
                "grows, shrinks or is destroyed.");
        }
        if (is_of("list<") || is_of("map<") || is_of("set<")) {
            return tr(
                "A pointer, reference or iterator to an element is good only until that element is erased, or its "
                "container destroyed.");
        }
        return tr("Take all that you need from a block before freeing it, and keep no pointer to it.");
    }

    void tell_use_after_free() {
        told_.headline = violation_.writes ? tr("{} writes to {} that was freed", subject(), object_.name)
                                           : tr("{} reads from {} that was freed", subject(), object_.name);
        const Objects& objects = checker_.space().objects;
        if (objects.block_holding(violation_.address) != 0) {
            note(tr("That memory has since been reused for {}.",
                    name_neighbour(checker_, violation_.address, violation_.location)));
        }
        show_death(was_moved_by_realloc() ? tr("realloc moved the block here, and freed the old one.")
                                          : tr("The block was freed here."));
        told_.help = advise_on_dangling_pointer();
        show(object_.birthplace);
    }

    void tell_use_after_return() {
        const std::string owner = name_function(*checker_.code.local(violation_.object->birth).function);
        told_.headline = violation_.writes ? tr("{} writes to {} after {} has ended", subject(), object_.name, owner)
                                           : tr("{} reads from {} after {} has ended", subject(), object_.name, owner);
        if (violation_.object->state != Object::State::Dead)
            note(tr("{} was left by longjmp, an exception or the end of its thread.", owner));
        note(tr("A local variable lasts only until its function ends. Later calls reuse its memory."));
        show(object_.birthplace);
        told_.help = tr("Get memory that must outlive a call from malloc, or let the caller pass in its own.");
    }

    std::string releaser() const {
        if (violation_.family == Object::Kind::Malloc) return std::string(violation_.routine);
        return violation_.family == Object::Kind::New ? "delete" : "delete[]";
    }

    void tell_double_free() {
        told_.headline = tr("{} is given {} that was already freed", releaser(), object_.name);
        show_death(was_moved_by_realloc() ? tr("realloc moved the block here, and freed the old one.")
                                          : tr("It was first freed here."));
        show(object_.birthplace);
        told_.help = was_moved_by_realloc()
                         ? tr("realloc frees the old block itself. Free only the pointer that it returns.")
                         : tr("A block is freed once, however many pointers, structs or objects hold its address.");
    }

    void tell_invalid_free() {
        told_.help = tr("Only what an allocation such as malloc, strdup or new returned may be freed.");
        if (!violation_.object) {
            told_.headline = tr("{} is given {}, which is not the address of a heap block", releaser(),
                                format_hex(violation_.address.value));
            note(tr("It points to {}.", name_neighbour(checker_, violation_.address, violation_.location)));
            return;
        }
        if (!violation_.object->is_block()) {
            told_.headline = tr("{} is given {}, which is not a heap block", releaser(), object_.name);
        } else if (offset() > 0) {
            told_.headline = tr("{} is given a pointer {} into {}", releaser(), count_bytes(offset()), object_.name);
            told_.help = tr("A block is freed only as a whole, through the very address that its allocation returned.");
        } else {
            told_.headline = tr("{} is given a pointer {} before {}", releaser(), count_bytes(-offset()), object_.name);
        }
        show(object_.birthplace);
    }

    void tell_mismatched_free() {
        constexpr std::array makers = {"malloc", "new", "new[]"};
        constexpr std::array releasers = {"free", "delete", "delete[]"};
        const auto family = static_cast<size_t>(violation_.object->kind);
        told_.headline = tr("{} is given a block that came from {}", releaser(), makers[family]);
        show(object_.birthplace);
        told_.help = tr("What {} allocates, {} must release.", makers[family], releasers[family]);
    }

    void tell_uninitialised() {
        const std::string called = called_function();
        const bool has_bytes = violation_.use == Violation::Use::Routine ||
                               (violation_.use == Violation::Use::SystemCall && violation_.size != 0);
        if (violation_.routine == "exit_group") {
            told_.headline = tr("the exit status was never initialised");
        } else if (violation_.handed_over) {
            told_.headline = tr("{} is given bytes that were never given a value", called);
            note(tr("They lay in a buffer until the system call {} took them.", violation_.routine));
        } else if (has_bytes) {
            told_.headline = tr("{} reads bytes that were never given a value", called);
            const u64 good = violation_.first_undefined - violation_.address;
            if (violation_.use == Violation::Use::SystemCall) {
                note(tr("The system call {} takes {}, and byte {} is the first without a value.", violation_.routine,
                        count_bytes(violation_.size), good));
            } else if (lacks_nul()) {
                note(tr("The string has no NUL after its first {}.", count_bytes(good)));
            }
        } else if (!called.empty()) {
            told_.headline = tr("{} uses a value that was never initialised", called);
        } else if (violation_.use == Violation::Use::Branch) {
            told_.headline = is_quotable() ? tr("'{}' depends on a value that was never initialised", expression_)
                                           : tr("a decision depends on a value that was never initialised");
        } else {
            told_.headline = tr("an address depends on a pointer or index that was never initialised");
        }
        tell_origin(has_bytes);
        if (lacks_nul()) told_.help = tr("End the string with a NUL, or fill in all of it.");
    }

    bool lacks_nul() const {
        return violation_.use == Violation::Use::Routine && violation_.routine.starts_with("str") &&
               violation_.first_undefined > violation_.address;
    }

    std::string advise_on_unset_block(StackTraceId birth) const {
        using enum Routine::Kind;
        if (is_call_of(birth, "malloc") || is_call_of(birth, "valloc") || is_call_of(birth, "pvalloc"))
            return tr("malloc does not clear memory. Set each part before reading it, or use calloc.");
        if (is_call_of(birth, "realloc"))
            return tr("realloc does not clear the part that it adds. Set that before reading it.");
        if (is_call_of(birth, New) || is_call_of(birth, NewArray)) {
            return tr(
                "new leaves numbers and pointers without a value, unless a constructor or an initialiser gives them "
                "one.");
        }
        return tr("Set each part of a block before reading it.");
    }

    void tell_origin(bool has_bytes) {
        const Origin& origin = violation_.origin;
        if (origin.kind == Origin::Kind::Local) {
            const LocalVariable& local = checker_.code.local(origin.birth);
            const std::string part = origin.offset ? part_at(*local.variable->type, *origin.offset) : "";
            note(tr("It comes from '{}{}', a local variable of {}.", local.variable->name, part,
                    name_function(*local.function)));
            show(describe_object(checker_, Object{.kind = Object::Kind::Local, .birth = origin.birth}).birthplace);
            told_.help = has_bytes
                             ? tr("Fill in all that is read, or pass only the length that was filled in.")
                             : tr("A local variable starts with whatever was on the stack. Give it a value first.");
        } else if (origin.kind == Origin::Kind::Block) {
            const ObjectDescription block = describe_object(checker_, Object{.birth = origin.birth});
            if (origin.offset && block.element != nullptr) {
                const u64 index = *origin.offset / block.element->size;
                const std::string part = part_at(*block.element, *origin.offset % block.element->size);
                note(tr("It comes from '{}' in a heap block.",
                        index == 0 && part.starts_with('.') ? fmt::format("{}->{}", block.holder, part.substr(1))
                                                            : fmt::format("{}[{}]{}", block.holder, index, part)));
            } else {
                note(origin.offset ? tr("It comes from offset {} of a heap block.", *origin.offset)
                                   : tr("It comes from a heap block."));
            }
            show(block.birthplace);
            told_.help = advise_on_unset_block(static_cast<StackTraceId>(origin.birth));
        } else if (origin.kind == Origin::Kind::Frame) {
            const Function& function = *checker_.code.location(static_cast<LocationId>(origin.birth)).function;
            note(tr("It comes from the stack frame of {}.", name_function(function)));
        }
    }

    Checker& checker_;
    const Violation& violation_;
    Diagnostic told_;
    std::string expression_;
    ObjectDescription object_;
};

}  // namespace

Diagnostic begin_story(const Checker& checker, Backtrace backtrace) {
    return {.process = checker.thread().process,
            .thread = checker.thread().id,
            .process_name = view_process(checker.inspector.kernel(), checker.thread().process).name,
            .backtrace = std::move(backtrace)};
}

Diagnostic tell(Checker& checker, const Violation& violation) {
    return Story(checker, violation).tell();
}

}  // namespace cutaway::check
