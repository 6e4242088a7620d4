#include "explore/outliner.h"

#include <utility>

#include "base/bits.h"
#include "base/lists.h"
#include "inspect/segments.h"

namespace cutaway::explore {

// pthread_detach(pthread_self()) is how most workers begin, and it teaches them nothing unless they keep a copy.
void Outliner::note_instruction(VirtAddr address) {
    if (address == knowledge_.library.pthread_self()) {
        const bool knew_it = std::exchange(outline_.knows_own_id, true);
        const bool may_be_twin = outline_.thread != outline_.process && !outline_.had_choice;
        before_asking_ = may_be_twin && !knew_it ? std::optional(find_copies_of_id()) : std::nullopt;
    } else if (address == knowledge_.library.pthread_detach() && before_asking_) {
        outline_.knows_own_id = has_kept_id(*std::exchange(before_asking_, std::nullopt));
    }
}

// The pthread_t is the address of the library's record, which lies just above the stack.
Outliner::Copies Outliner::find_copies_of_id() const {
    constexpr u64 largest_stack = 8 << 20;
    const CpuState& cpu = registers_of(kernel_, outline_.thread);
    const VirtAddr id = thread_pointer(cpu);
    const bool is_32_bit = cpu.mode == CpuMode::Bits32;
    const std::vector<Register> preserved =
        is_32_bit ? std::vector{Rbx, Rbp, Rsi, Rdi} : std::vector{Rbx, Rbp, R12, R13, R14, R15};
    Copies copies = {.stack_pointer = VirtAddr(cpu[Rsp])};
    copies.in_registers = std::ranges::count_if(preserved, [&](Register name) { return cpu[name] == id.value; });

    std::vector<u8> stack(std::min(id - copies.stack_pointer, largest_stack));
    stack.resize(peek(kernel_, host_, outline_.process, copies.stack_pointer, stack));
    const size_t word_size = word_size_of(cpu.mode);
    for (size_t offset = 0; offset + word_size <= stack.size(); offset += word_size) {
        const u64 word = is_32_bit ? load<u32>(&stack[offset]) : load<u64>(&stack[offset]);
        if (word == id.value) copies.in_stack.push_back(copies.stack_pointer + offset);
    }
    return copies;
}

// A wrapper around either function has a frame of its own, which does not last. IA32 passes the id on the stack, just
// above the return address.
bool Outliner::has_kept_id(const Copies& before) const {
    const Copies now = find_copies_of_id();
    const bool is_32_bit = registers_of(kernel_, outline_.thread).mode == CpuMode::Bits32;
    const VirtAddr lasting = std::max(before.stack_pointer, now.stack_pointer + (is_32_bit ? 2 * sizeof(u32) : 0));
    const auto is_new = [&](VirtAddr copy) { return copy >= lasting && !contains(before.in_stack, copy); };
    return now.in_registers > before.in_registers || std::ranges::any_of(now.in_stack, is_new);
}

void Outliner::note_call(const os::CallEffects& call, const os::StreamEffects& streams) {
    outline_.watches_processes |= call.watches_processes;
    extend(outline_.stream_uses, streams.uses);
    is_opening_stream_ = streams.opens_stream;
}

void Outliner::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    if (call.name == "gettid") {
        outline_.knows_own_id = true;
        before_asking_.reset();
    }
    if (std::exchange(is_opening_stream_, false) && result.value >= 0)
        outline_.stream_uses.push_back(os::opening_of(kernel_, call.process, static_cast<i32>(result.value)));
}

void Outliner::on_signal(const SignalEvent& event) {
    if (event.kind == SignalEvent::Kind::Sent) outline_.disturbed.push_back(event.process);
}

void Outliner::on_exit(Pid process, ExitStatus /*status*/) {
    outline_.disturbed.push_back(process);
    extend(outline_.stream_uses, os::closings_at_exit(kernel_, process));
}

void Outliner::on_reap(Pid parent, Pid child) {
    if (parent == outline_.process) outline_.reaped.push_back(child);
}

}  // namespace cutaway::explore
