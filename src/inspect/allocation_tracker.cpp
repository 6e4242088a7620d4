#include "inspect/allocation_tracker.h"

#include "inspect/arguments.h"
#include "inspect/backtrace.h"

namespace cutaway {
namespace {

bool changes_heap(std::string_view linker_name) {
    const AllocatorFunction* function = find_allocator_function(linker_name);
    return function != nullptr && function->kind != AllocatorFunction::Kind::Measures;
}

}  // namespace

AllocationTracker::AllocationTracker(Inspector& inspector) : inspector_(&inspector), hooks_(inspector, changes_heap) {}

std::optional<Allocation> AllocationTracker::begin_call(const ThreadView& thread) {
    const Symbol* symbol = pending_.contains(thread.id) ? nullptr : hooks_.function_entered_by(thread);
    if (symbol == nullptr) return std::nullopt;
    const AllocatorFunction& function = *find_allocator_function(symbol->linker_name);
    const auto argument = [&](unsigned index) { return read_argument(*inspector_, thread, index); };
    const VirtAddr first(argument(0));
    if (!function.gives_block()) return first ? std::optional(Allocation{.old_block = first}) : std::nullopt;

    const VirtAddr return_address = read_return_address(*inspector_, thread);
    Allocation allocation = {.old_block = function.takes_block() ? first : VirtAddr(),
                             .size = function.requested_size(argument)};
    find_site(thread, return_address, allocation);
    pending_[thread.id] = {&function, thread.process, return_address, thread.registers[Rsp], first, allocation};
    hooks_.add_address(return_address);
    return std::nullopt;
}

std::optional<Allocation> AllocationTracker::finish_call(const ThreadView& thread) {
    const CpuState& cpu = thread.registers;
    const auto pending = pending_.find(thread.id);
    if (pending == pending_.end() || cpu[Rsp] <= pending->second.stack_pointer) return std::nullopt;
    // The stack has shrunk, so the call is over. If the thread is not at its return address, it left by longjmp.
    const PendingCall call = pending_.extract(pending).mapped();
    if (cpu.rip != call.return_address) return std::nullopt;

    const unsigned word_size = word_size_of(cpu.mode);
    u64 result = cpu[Rax] & low_mask(8 * word_size);
    if (call.function->kind == AllocatorFunction::Kind::AllocatesThroughPointer) {
        const bool has_failed = static_cast<u32>(result) != 0;
        result = has_failed ? 0 : inspector_->read_word(thread.process, call.first_argument, word_size).value_or(0);
    }
    Allocation allocation = call.allocation;
    allocation.new_block = VirtAddr(result);
    const bool is_resized_to_nothing = allocation.old_block && allocation.size == 0;
    return allocation.new_block || is_resized_to_nothing ? std::optional(allocation) : std::nullopt;
}

void AllocationTracker::forget_process(Pid process) {
    std::erase_if(pending_, [&](const auto& row) { return row.second.process == process; });
}

// Unwinding is slow, and most allocations do not need it, since the user calls the allocator directly.
void AllocationTracker::find_site(const ThreadView& thread, VirtAddr return_address, Allocation& allocation) {
    constexpr size_t calls_searched = 24;
    allocation.site = code_origin(inspector_->kernel(), thread.process, return_address - 1);
    if (is_users(allocation.site)) {
        allocation.library_depth = 0;
        return;
    }
    const auto goes_on = [&](const Activation& call, const auto& /*registers*/, const auto& /*caller*/) {
        return call.address == thread.registers.rip || !is_users(call.origin);
    };
    const std::vector<Activation> stack = unwind_stack(*inspector_, thread, calls_searched, goes_on);
    if (stack.size() < 2 || !is_users(stack.back().origin)) return;
    allocation.site = stack.back().origin;
    allocation.library_depth = stack.size() - 2;
}

bool AllocationTracker::is_users(CodeOrigin origin) {
    const auto [known, is_new] = is_users_.try_emplace(origin);
    if (is_new) known->second = inspector_->locate(origin).is_users();
    return known->second;
}

}  // namespace cutaway
