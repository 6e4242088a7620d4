#include "lenses/heap/allocation_lens.h"

#include <algorithm>
#include <utility>

#include "base/bits.h"

namespace cutaway {

struct AllocationLens::Function {
    enum class Kind : u8 { Allocates, AllocatesThroughPointer, Resizes, Frees };

    std::string_view name;
    Kind kind = Kind::Allocates;
    unsigned size = 0;  // the positions of these two among the arguments
    std::optional<unsigned> count;
};

namespace {

using Function = AllocationLens::Function;
using Kind = Function::Kind;

// operator new, strdup and the rest all end in one of these.
constexpr auto functions = std::to_array<Function>({{"malloc", Kind::Allocates, 0},
                                                    {"calloc", Kind::Allocates, 1, 0},
                                                    {"valloc", Kind::Allocates, 0},
                                                    {"pvalloc", Kind::Allocates, 0},
                                                    {"memalign", Kind::Allocates, 1},
                                                    {"aligned_alloc", Kind::Allocates, 1},
                                                    {"posix_memalign", Kind::AllocatesThroughPointer, 2},
                                                    {"realloc", Kind::Resizes, 1},
                                                    {"free", Kind::Frees},
                                                    {"cfree", Kind::Frees}});

const Function* function_named(std::string_view name) {
    for (const std::string_view prefix : {"__libc_", "__"}) {
        if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    const auto* found = std::ranges::find(functions, name, &Function::name);
    return found != functions.end() ? found : nullptr;
}

}  // namespace

void AllocationLens::on_exec(Pid process) {
    if (process != first_pid) return;
    entries_.clear();
    returns_.clear();
    searched_.clear();
    open_calls_.clear();
    has_users_code_ = false;
    has_new_code_ = true;
    sink_.start_afresh();
}

void AllocationLens::on_map(const MappingEvent& mapping) {
    has_new_code_ |=
        mapping.process == first_pid && code_origin(inspector_.kernel(), first_pid, mapping.start).file != 0;
}

void AllocationLens::find_entries() {
    for (const RegionView& region : view_regions(inspector_.kernel(), first_pid)) {
        if (!region.executable || !searched_.emplace(region.code_file, region.start).second) continue;
        Binary* binary = inspector_.binary(region.code_file);
        const std::optional<LinkAddr> start =
            binary != nullptr ? binary->elf().address_of(region.offset) : std::nullopt;
        if (!start) continue;
        has_users_code_ |= !binary->is_system_library();
        for (const Symbol& symbol : binary->symbols().functions()) {
            const Function* function = symbol.is_stub ? nullptr : function_named(symbol.linker_name);
            const u64 offset = symbol.start - *start;
            if (function != nullptr && offset < region.end - region.start) entries_[region.start + offset] = function;
        }
    }
    update_breakpoints();
}

void AllocationLens::update_breakpoints() {
    std::vector<VirtAddr> addresses(returns_.begin(), returns_.end());
    for (const auto& [address, function] : entries_) {
        addresses.push_back(address);
    }
    engine_.set_breakpoints(this, std::move(addresses));
}

void AllocationLens::on_stop() {
    const Kernel& kernel = inspector_.kernel();
    if (std::exchange(has_new_code_, false)) {
        if (!first_exit_status(kernel)) find_entries();
        return;
    }
    const std::optional<Pid> running = running_thread(kernel);
    if (!running) return;
    const ThreadView thread = view_thread(kernel, *running);
    if (thread.process != first_pid) return;

    // While one call is open, others further down the stack are the allocator's own business.
    if (const auto open = open_calls_.find(thread.id); open != open_calls_.end()) {
        if (thread.registers[Rsp] <= open->second.stack_pointer) return;
        const OpenCall call = open_calls_.extract(open).mapped();
        if (thread.registers.rip == call.return_address) leave(call, thread);
    }
    if (const auto entry = entries_.find(thread.registers.rip); entry != entries_.end()) enter(*entry->second, thread);
}

void AllocationLens::enter(const Function& function, const ThreadView& thread) {
    const CpuState& cpu = thread.registers;
    const unsigned word_size = word_size_of(cpu.mode);
    const auto on_stack = [&](unsigned index) {
        return inspector_.read_word(first_pid, VirtAddr(cpu[Rsp]) + index * word_size, word_size).value_or(0);
    };
    const auto argument = [&](unsigned index) {
        constexpr std::array in_order = {Rdi, Rsi, Rdx};
        return cpu.mode == CpuMode::Bits64 ? cpu[in_order.at(index)] : on_stack(index + 1);
    };

    // A block is given up as soon as free starts, since another thread may be given it before free returns.
    const VirtAddr first(argument(0));
    if (function.kind == Kind::Frees) {
        if (first) sink_.on_allocation({.old_block = first});
        return;
    }
    const VirtAddr return_address(on_stack(0));
    const Allocation allocation{.old_block = function.kind == Kind::Resizes ? first : VirtAddr(),
                                .size = argument(function.size) * (function.count ? argument(*function.count) : 1),
                                .site = find_site(thread, return_address)};
    open_calls_[thread.id] = {&function, return_address, cpu[Rsp], first, allocation};
    if (returns_.insert(return_address).second) update_breakpoints();
}

void AllocationLens::leave(const OpenCall& call, const ThreadView& thread) {
    const unsigned word_size = word_size_of(thread.registers.mode);
    u64 result = thread.registers[Rax] & low_mask(8 * word_size);
    if (call.function->kind == Kind::AllocatesThroughPointer) {
        const bool has_failed = static_cast<u32>(result) != 0;
        result = has_failed ? 0 : inspector_.read_word(first_pid, call.first_argument, word_size).value_or(0);
    }
    Allocation allocation = call.allocation;
    allocation.new_block = VirtAddr(result);
    if (allocation.new_block || (allocation.old_block && allocation.size == 0)) sink_.on_allocation(allocation);
}

CodeOrigin AllocationLens::find_site(const ThreadView& thread, VirtAddr return_address) {
    constexpr size_t calls_searched = 24;
    const CodeOrigin caller = code_origin(inspector_.kernel(), first_pid, return_address - 1);
    if (!has_users_code_ || is_users(caller)) return caller;
    const std::vector<Activation> stack = unwind_stack(inspector_, thread, calls_searched);
    const auto users = std::find_if(stack.begin() + 1, stack.end(), [&](auto& call) { return is_users(call.origin); });
    return users != stack.end() ? users->origin : caller;
}

bool AllocationLens::is_users(CodeOrigin origin) {
    const auto [known, is_new] = is_users_.try_emplace(origin);
    if (is_new) {
        const CodePlace place = inspector_.locate(origin);
        known->second = place.function() != nullptr && place.binary->is_users(*place.function());
    }
    return known->second;
}

}  // namespace cutaway
