// The allocator and the functions for input and output, as the accesses that they make for their caller.
#include "base/bits.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

std::optional<u64> size_of_block(Watcher& watcher, VirtAddr start) {
    if (watcher.client != nullptr) return watcher.client->size_of_block(start);
    const auto block = watcher.process().blocks.find(start);
    return block != watcher.process().blocks.end() ? std::optional(block->second.size) : std::nullopt;
}

// A program that asks how large a block really is may use the rest of it, too.
void renew_spare_bytes(Watcher& watcher, const PendingCall& call, u64 usable_size) {
    if (usable_size > call.number)
        forget_memory(watcher.process(), call.object + call.number, usable_size - call.number);
}

}  // namespace

// To free a block is to write all of it, since any other thread's use must be over by then.
void enter_allocator(Watcher& watcher, const AllocatorFunction& function, Place place) {
    const VirtAddr first(watcher.argument(0));
    if (function.kind == AllocatorFunction::Kind::Measures) {
        const std::optional<u64> size = size_of_block(watcher, first);
        if (size) await_return(watcher, {PendingCall::Kind::Allocator, 0, place, nullptr, first, *size});
        return;
    }
    const std::optional<u64> old_size = function.takes_block() ? size_of_block(watcher, first) : std::nullopt;
    if (old_size && calling_function(watcher).acts_for_program()) {
        access_by_routine(watcher, place, {first, *old_size, AccessKind::Write});
    }
    if (old_size) watcher.process().blocks.erase(first);
    if (!function.gives_block()) return;
    const u64 size = function.requested_size([&](unsigned index) { return watcher.argument(index); });
    await_return(watcher, {.kind = PendingCall::Kind::Allocator, .place = place, .object = first, .number = size});
}

// Whatever was done to the same bytes before was done to another block.
void leave_allocator(Watcher& watcher, const PendingCall& call, u64 result) {
    const AllocatorFunction::Kind kind = watcher.code[call.place.site].function->allocator->kind;
    if (kind == AllocatorFunction::Kind::Measures) return renew_spare_bytes(watcher, call, result);
    VirtAddr start(result);
    if (kind == AllocatorFunction::Kind::AllocatesThroughPointer) {
        const u64 stored = watcher.reader(call.object).read(word_size_of(watcher.thread().mode)).value_or(0);
        start = VirtAddr(static_cast<u32>(result) == 0 ? stored : 0);
    }
    if (!start) return;
    forget_memory(watcher.process(), start, call.number);
    if (watcher.client == nullptr) watcher.process().blocks[start] = {call.number, call.place};
}

// The strings of a format need no rule here, since printf measures each of them with strlen.
void enter_io_function(Watcher& watcher, const IoFunction& function, Place place) {
    using enum IoFunction::Use;
    if (function.use == None || !calling_function(watcher).acts_for_program()) return;
    const VirtAddr buffer(watcher.argument(function.buffer));
    const u64 size = function.size ? watcher.argument(*function.size) : ~u64{0};
    if (function.use == ReadsString) {
        access_by_routine(watcher, place, {buffer, watcher.reader(buffer).measure_string(size), AccessKind::Read});
    } else if (function.use == ReadsBytes) {
        const u64 count = function.count ? watcher.argument(*function.count) : 1;
        access_by_routine(watcher, place, {buffer, size * count, AccessKind::Read});
    } else {
        await_return(watcher, {.kind = PendingCall::Kind::Io, .place = place, .object = buffer, .number = size});
    }
}

// How much such a function writes depends on its input, so that is told by its result.
void leave_io_function(Watcher& watcher, const PendingCall& call, u64 result) {
    const IoFunction& function = *watcher.code[call.place.site].function->io;
    const u64 item_size = function.count ? call.number : 1;
    const u64 written = function.bytes_written(result, word_size_of(watcher.thread().mode), item_size, call.number,
                                               [&] { return watcher.reader(call.object).measure_string(~u64{0}); });
    access_by_routine(watcher, call.place, {call.object, written, AccessKind::Write});
}

}  // namespace cutaway::races
