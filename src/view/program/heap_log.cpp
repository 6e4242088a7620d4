#include "view/program/heap_log.h"

#include <algorithm>

#include "base/bits.h"
#include "inspect/backtrace.h"

namespace cutaway::view {

// What the arguments mean, by their positions.
struct HeapLog::Function {
    enum class Kind : u8 { Allocates, AllocatesThroughPointer, Resizes, Frees };

    std::string_view name;
    Kind kind = Kind::Allocates;
    unsigned size = 0;
    std::optional<unsigned> count;
};

// operator new, strdup and the rest all end in one of these.
const HeapLog::Function* HeapLog::function_named(std::string_view linker_name) {
    static constexpr auto functions =
        std::to_array<Function>({{"malloc", Function::Kind::Allocates, 0},
                                 {"calloc", Function::Kind::Allocates, 1, 0},
                                 {"memalign", Function::Kind::Allocates, 1},
                                 {"aligned_alloc", Function::Kind::Allocates, 1},
                                 {"posix_memalign", Function::Kind::AllocatesThroughPointer, 2},
                                 {"realloc", Function::Kind::Resizes, 1},
                                 {"free", Function::Kind::Frees},
                                 {"cfree", Function::Kind::Frees}});
    for (const std::string_view prefix : {"__libc_", "__"}) {
        if (linker_name.starts_with(prefix)) linker_name.remove_prefix(prefix.size());
    }
    const auto* found = std::ranges::find(functions, linker_name, &Function::name);
    return found != functions.end() ? found : nullptr;
}

u64 argument_of(const Inspector& inspector, const ThreadView& thread, unsigned index) {
    constexpr std::array in_order = {Rdi, Rsi, Rdx};
    if (thread.registers.mode == CpuMode::Bits64) return thread.registers[in_order.at(index)];
    return inspector.read_word(thread.process, VirtAddr(thread.registers[Rsp]) + 4 * (index + 1), 4).value_or(0);
}

void HeapLog::start_empty(Pid process, Moment moment) {
    heaps_[process][moment] = {};
    open_calls_.erase(process);
}

void HeapLog::inherit(Pid parent, Pid child, Moment moment) {
    start_empty(child, moment);
    const Heap& original = latest_heap(parent);
    for (const auto& [start, index] : original.live) {
        if (full_since_ != end_of_time) return;
        HeapBlock copy = original.blocks[index];
        copy.born = moment;
        add(latest_heap(child), copy);
    }
}

void HeapLog::add(Heap& heap, const HeapBlock& block) {
    free(heap, block.start, block.born);
    heap.live[block.start] = heap.blocks.size();
    heap.blocks.push_back(block);
    if (++block_count_ == most_blocks) full_since_ = block.born;
}

void HeapLog::free(Heap& heap, VirtAddr start, Moment moment) {
    if (const auto node = heap.live.extract(start)) heap.blocks[node.mapped()].freed = moment;
}

// The user called the allocator, or a function such as strdup or operator new that called it.
CodeOrigin HeapLog::users_site(const ThreadView& thread) {
    constexpr size_t calls_searched = 3;
    CodeOrigin site;
    unwind_stack(inspector_, thread, calls_searched, [&](const Activation& call, const auto&, const auto&) {
        const auto [known, is_new] = is_users_site_.try_emplace(call.origin);
        if (is_new) {
            const CodePlace place = inspector_.locate(call.origin);
            known->second = place.function() != nullptr && place.binary->is_users(*place.function());
        }
        if (known->second && call.address != thread.registers.rip) site = call.origin;
        return site.file == 0;
    });
    return site;
}

std::optional<VirtAddr> HeapLog::enter(const Function& function, const ThreadView& thread, Moment moment) {
    const u64 stack_pointer = thread.registers[Rsp];
    const auto open = open_calls_.find(thread.id);
    if (open != open_calls_.end() && stack_pointer <= open->second.stack_pointer) return std::nullopt;  // its own call

    const VirtAddr pointer(argument_of(inspector_, thread, 0));
    if (function.kind == Function::Kind::Frees) {
        free(latest_heap(thread.process), pointer, moment + 1);
        return std::nullopt;
    }
    const unsigned word_size = word_size_of(thread.registers.mode);
    const VirtAddr return_address(inspector_.read_word(thread.process, VirtAddr(stack_pointer), word_size).value_or(0));
    const u64 count = function.count ? argument_of(inspector_, thread, *function.count) : 1;
    open_calls_[thread.id] = {.function = &function,
                              .return_address = return_address,
                              .stack_pointer = stack_pointer,
                              .pointer = pointer,
                              .size = count * argument_of(inspector_, thread, function.size),
                              .site = users_site(thread)};
    return return_address;
}

void HeapLog::leave_if_returned(const ThreadView& thread, Moment moment) {
    const auto open = open_calls_.find(thread.id);
    if (open == open_calls_.end() || open->second.return_address != thread.registers.rip) return;
    const OpenCall call = open_calls_.extract(open).mapped();

    const unsigned word_size = word_size_of(thread.registers.mode);
    VirtAddr start(thread.registers[Rax] & low_mask(8 * word_size));
    if (call.function->kind == Function::Kind::AllocatesThroughPointer) {
        const bool has_failed = static_cast<u32>(start.value) != 0;
        start = VirtAddr(has_failed ? 0 : inspector_.read_word(thread.process, call.pointer, word_size).value_or(0));
    }
    Heap& heap = latest_heap(thread.process);
    if (call.function->kind == Function::Kind::Resizes && (start || call.size == 0)) free(heap, call.pointer, moment);
    if (start) add(heap, {.start = start, .size = call.size, .born = moment, .site = call.site});
}

std::span<const HeapBlock> HeapLog::born_by(Pid process, Moment moment) const {
    const auto heaps = heaps_.find(process);
    if (heaps == heaps_.end() || moment >= full_since_) return {};
    const auto later = heaps->second.upper_bound(moment);
    if (later == heaps->second.begin()) return {};
    const std::vector<HeapBlock>& blocks = std::prev(later)->second.blocks;
    return {blocks.begin(), std::ranges::upper_bound(blocks, moment, {}, &HeapBlock::born)};
}

std::vector<const HeapBlock*> HeapLog::live_blocks(Pid process, Moment moment) const {
    std::vector<const HeapBlock*> live;
    for (const HeapBlock& block : born_by(process, moment)) {
        if (block.freed > moment) live.push_back(&block);
    }
    std::ranges::sort(live, {}, &HeapBlock::start);
    return live;
}

const HeapBlock* HeapLog::freed_block_at(Pid process, Moment moment, VirtAddr address) const {
    const std::span<const HeapBlock> blocks = born_by(process, moment);
    const auto latest = std::find_if(blocks.rbegin(), blocks.rend(), [&](auto& block) { return block.holds(address); });
    return latest != blocks.rend() && latest->freed <= moment ? &*latest : nullptr;
}

}  // namespace cutaway::view
