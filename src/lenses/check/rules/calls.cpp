#include "lenses/check/rules/calls.h"

#include "lenses/check/instrument/analyses.h"
#include "lenses/check/rules/rules.h"

namespace cutaway::check {
namespace {

// Where a frame's function now is. For all but the innermost, that is the call that made the next frame.
LocationId location_in_frame(const Checker& checker, size_t depth, LocationId innermost) {
    return depth == checker.calls().depth() ? innermost : checker.calls()[depth + 1].call();
}

void end_local(Checker& checker, const ShadowThread::Local& local, Object::State fate) {
    checker.space().objects.retire(local.tag, fate);
    checker.cache.forget_bounds(local.tag);
    checker.cache.forget_local(local.variable);
}

// Ends all that lived as long as the innermost call.
void end_frame(Checker& checker, Object::State fate) {
    ShadowThread& thread = checker.thread();
    const size_t depth = checker.calls().depth();
    for (; !thread.locals.empty() && thread.locals.back().depth >= depth; thread.locals.pop_back()) {
        end_local(checker, thread.locals.back(), fate);
    }
    while (!thread.allocator_calls.empty() && thread.allocator_calls.back().depth >= depth) {
        thread.allocator_calls.pop_back();
        checker.update_untagged_bounds();
    }
    while (!thread.other_allocator_calls.empty() && thread.other_allocator_calls.back().depth >= depth) {
        thread.other_allocator_calls.pop_back();
    }
    if (depth == thread.faulty_call) thread.faulty_call = 0;
}

void pop_frame(Checker& checker, Object::State fate) {
    end_frame(checker, fate);
    checker.calls().pop();
}

// A coroutine's frame may be gone from the shadow stack by the time it resumes. Its locals then get no tags.
bool enter_own_frame(Checker& checker, u32 variable, VirtAddr anchor) {
    abandon_frames_below(checker, anchor);
    return checker.code.local(variable).function->anchor(checker.calls().top().return_slot()) == anchor;
}

ShadowThread::Local* find_local(Checker& checker, u32 variable) {
    std::vector<ShadowThread::Local>& locals = checker.thread().locals;
    for (auto local = locals.rbegin(); local != locals.rend() && local->depth == checker.calls().depth(); ++local) {
        if (local->variable == variable) return &*local;
    }
    return nullptr;
}

Tag add_local(Checker& checker, u32 variable, VirtAddr start, u64 size) {
    const Tag tag = checker.space().objects.add(
        Object{.start = start.value, .kind = Object::Kind::Local, .size = size, .birth = variable});
    if (tag == 0) return 0;
    checker.thread().locals.push_back({checker.calls().depth(), variable, tag});
    checker.calls().top().watch_return();
    checker.cache.set_bounds(tag, start, size);
    return tag;
}

}  // namespace

void push_frame(Checker& checker, VirtAddr return_slot, LocationId location) {
    checker.calls().push({return_slot.value, static_cast<u32>(location)});
}

void abandon_frames_below(Checker& checker, VirtAddr address) {
    checker.calls().end_calls_below(address, [&](const CallFrame&) { end_frame(checker, Object::State::Abandoned); });
}

Tag return_from(Checker& checker, VirtAddr return_slot, u64 result, LocationId location) {
    abandon_frames_below(checker, return_slot);

    // Frames on a signal handler's own stack, which may lie higher, can be in the way.
    constexpr size_t most_in_the_way = 64;
    const ShadowThread& thread = checker.thread();
    size_t depth = checker.calls().depth();
    while (depth > 0 && thread.calls[depth].return_slot() != return_slot) {
        depth = checker.calls().depth() - depth < most_in_the_way ? depth - 1 : 0;
    }
    if (depth == 0) {
        checker.space().switches_stacks |= checker.code.location(location).is_users;
        return 0;
    }
    while (checker.calls().depth() > depth) {
        pop_frame(checker, Object::State::Abandoned);
    }
    const bool leaves_allocator = thread.is_in_allocator() && thread.allocator_calls.back().depth == depth;
    const Tag tag = leaves_allocator ? leave_allocator(checker, result) : 0;
    if (!thread.other_allocator_calls.empty() && thread.other_allocator_calls.back().depth == depth) {
        leave_other_allocator(checker, VirtAddr(result));
    }
    pop_frame(checker, Object::State::Dead);
    return tag;
}

bool is_in_faulty_call(Checker& checker, LocationId location) {
    ShadowThread& thread = checker.thread();
    size_t depth = checker.calls().depth() + 1;
    while (depth > 0 && !checker.code.location(location_in_frame(checker, depth - 1, location)).is_users) {
        depth--;
    }
    if (depth == 0 || depth > checker.calls().depth()) return false;
    thread.calls[depth].watch_return();
    return std::exchange(thread.faulty_call, depth) == depth;
}

Tag tag_of_local(Checker& checker, u32 variable, VirtAddr anchor) {
    if (!enter_own_frame(checker, variable, anchor)) return 0;
    if (const ShadowThread::Local* known = find_local(checker, variable)) return known->tag;
    const LocalVariable& local = checker.code.local(variable);
    return add_local(checker, variable, anchor + local.offset, local.variable->type->size);
}

// The array's lengths are in the frame by now, and DWARF says where.
Tag tag_of_new_array(Checker& checker, u32 variable, VirtAddr anchor, VirtAddr start) {
    if (!enter_own_frame(checker, variable, anchor)) return 0;
    ShadowThread& thread = checker.thread();
    if (const ShadowThread::Local* earlier = find_local(checker, variable)) {
        end_local(checker, *earlier, Object::State::Forgotten);
        thread.locals.erase(thread.locals.begin() + (earlier - thread.locals.data()));
    }
    const LocalVariable& local = checker.code.local(variable);
    const Function& function = *local.function;
    const unsigned word = thread.word_size();
    FrameState frame = frame_state(function, anchor);
    frame.read = [&](VirtAddr at) { return checker.inspector.read_word(thread.process, at, word); };
    const u64 size = function.binary->variables().sized_type(*local.variable->type, *function.scope, frame).size;
    return size != 0 ? add_local(checker, variable, start, size) : 0;
}

std::vector<Activation> backtrace(const Checker& checker, LocationId location) {
    std::vector<Activation> stack;
    for (size_t depth = checker.calls().depth() + 1; depth-- > 0;) {
        const LocationId place = location_in_frame(checker, depth, location);
        if (place != LocationId{}) stack.push_back(checker.code.activation(place));
    }
    return stack;
}

const CodeLocation* users_location(const Checker& checker, LocationId location) {
    for (size_t depth = checker.calls().depth() + 1; depth-- > 0;) {
        const CodeLocation& place = checker.code.location(location_in_frame(checker, depth, location));
        if (place.is_users) return &place;
    }
    return nullptr;
}

// Of the library's frames, only the one that the user called is kept. A recursion has too many paths to keep, so the
// trace ends at its second round.
StackTraceId short_trace(Checker& checker, LocationId location) {
    constexpr size_t deepest_library = 40;
    const CallStack& frames = checker.calls();
    const size_t top = checker.calls().depth();
    size_t depth = top;
    while (depth > 0 && !checker.code.location(frames[depth].call()).is_users) {
        depth = top - depth < deepest_library ? depth - 1 : 0;
    }
    if (depth == 0) depth = top;

    StackTrace trace = {location_in_frame(checker, depth, location)};
    for (size_t index = 1; index < trace.size() && depth > 0; index++) {
        trace[index] = frames[depth--].call();
        if (checker.code.location(trace[index]).function == checker.code.location(trace[index - 1]).function) break;
    }
    return checker.code.intern(trace);
}

std::optional<StackPlace> place_on_stack(const Checker& checker, VirtAddr address, LocationId location) {
    const std::span<const CallFrame> frames = checker.calls().frames();
    const unsigned word = checker.thread().word_size();
    const auto owns = [&](const CallFrame& frame) { return address < frame.return_slot() + word; };
    const size_t depth = std::ranges::partition_point(frames, owns) - frames.begin();
    if (depth == 0) return std::nullopt;

    StackPlace place = {location_in_frame(checker, depth, location), frames[depth - 1].return_slot()};
    const CodeLocation& where = checker.code.location(place.location);
    if (where.function == nullptr) return std::nullopt;
    for (const u32 number : where.function->locals) {
        const LocalVariable& local = checker.code.local(number);
        const u64 offset = address - (where.function->anchor(place.return_slot) + local.offset);
        if (offset < local.variable->type->size &&
            local.variable->is_in_scope(where.function->link_address(where.address))) {
            return StackPlace{place.location, place.return_slot, number, offset};
        }
    }
    const std::vector<ShadowThread::Local>& locals = checker.thread().locals;
    for (const ShadowThread::Local& local : std::ranges::equal_range(locals, depth, {}, &ShadowThread::Local::depth)) {
        const Object& array = *checker.space().objects.find(local.tag);
        if (!checker.code.local(local.variable).has_variable_length || !array.contains(address)) continue;
        return StackPlace{place.location, place.return_slot, local.variable, address - array.begin()};
    }
    // The innermost frame has no known end.
    constexpr u64 longest_frame = 1 << 20;
    return depth < frames.size() || place.return_slot - address + word <= longest_frame ? std::optional(place)
                                                                                        : std::nullopt;
}

}  // namespace cutaway::check
