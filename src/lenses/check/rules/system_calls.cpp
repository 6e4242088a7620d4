// What a system call may be given, and what it leaves defined. These are for the selected thread.
#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "base/bits.h"
#include "lenses/check/rules/omissions.h"
#include "lenses/check/rules/rules.h"

namespace cutaway::check {
namespace {

LocationId location_of_call(Checker& checker) {
    const Kernel& kernel = checker.inspector.kernel();
    const VirtAddr address = view_thread(kernel, checker.thread().id).registers.rip - 1;
    const CodeOrigin origin = code_origin(kernel, checker.thread().process, address);
    return checker.code.location_at(address, origin, checker.code.function_at(address, origin));
}

// Many calls have later arguments that matter only with certain flags, and the C library passes on whatever is there.
size_t arguments_always_used(const SystemCallEvent& call) {
    const auto buffer = std::ranges::find_if(call.kinds, [](ArgumentKind kind) {
        return kind == ArgumentKind::InBuffer || kind == ArgumentKind::OutBuffer;
    });
    if (buffer != call.kinds.end()) return buffer - call.kinds.begin() + 2;
    return call.name == "kill" || call.name == "dup2" ? 2 : 1;
}

// These depend on every field that they read.
constexpr auto thorough_calls = std::to_array<std::string_view>(
    {"execve", "execveat", "nanosleep", "clock_nanosleep", "setitimer", "rt_sigaction", "rt_sigprocmask",
     "rt_sigsuspend", "accept", "accept4", "getsockname", "getpeername", "getsockopt"});

// Other structures have padding and fields for results, so there only data and text must be defined.
bool must_be_defined(const SystemCallEvent& call, std::optional<size_t> argument, VirtAddr address) {
    if (std::ranges::count(thorough_calls, call.name) != 0) return true;
    if (call.name.starts_with("writev") || call.name.starts_with("pwritev")) return address.value != call.arguments[1];
    return argument &&
           (call.kinds[*argument] == ArgumentKind::InBuffer || call.kinds[*argument] == ArgumentKind::String);
}

// The kernel may take a buffer in pieces.
std::optional<size_t> argument_holding(const SystemCallEvent& call, VirtAddr address) {
    for (size_t index = 0; index < call.kinds.size(); index++) {
        const ArgumentKind kind = call.kinds[index];
        if (kind == ArgumentKind::None) continue;
        const bool is_buffer =
            (kind == ArgumentKind::InBuffer || kind == ArgumentKind::OutBuffer) && index + 1 < call.kinds.size();
        if (address.value - call.arguments[index] < (is_buffer ? call.arguments[index + 1] : 1)) return index;
    }
    return std::nullopt;
}

// The kernel reads a list such as argv an entry at a time, and then that entry's string. So the argument moves on to
// the next entry, and the string stands in as a last argument.
void follow_list(Checker& checker, size_t argument) {
    ShadowThread& thread = checker.thread();
    SystemCallEvent& call = *thread.system_call;
    const VirtAddr entry(call.arguments[argument]);
    call.arguments[argument] += thread.word_size();
    call.arguments.back() = MemoryReader(checker, entry).read(thread.word_size()).value_or(0);
    call.kinds.back() = ArgumentKind::String;
    thread.system_call_tags.back() = checker.space().shadow.tag(entry, thread.word_size());
}

// malloc may share the break with a program that calls sbrk itself.
void note_break(Checker& checker, VirtAddr now) {
    ShadowSpace& space = checker.space();
    const VirtAddr before = std::exchange(space.program_break, now);
    if (now == before || !before) return;
    if (!checker.thread().is_in_allocator()) {
        space.shares_break |= static_cast<bool>(space.heap_start);
        if (now > before) note_untracked_memory(checker, location_of_call(checker));
    } else if (!space.heap_start) {
        space.heap_start = before;
    }
    checker.update_untagged_bounds();
}

bool maps_private_memory(const SystemCallEvent& call) {
    constexpr u64 flags = MAP_PRIVATE | MAP_ANONYMOUS;
    return call.name.starts_with("mmap") && (call.arguments[3] & flags) == flags;
}

}  // namespace

void begin_system_call(Checker& checker, const SystemCallEvent& call) {
    constexpr std::array amd64_registers = {Rdi, Rsi, Rdx, R10, R8, R9};
    constexpr std::array i386_registers = {Rbx, Rcx, Rdx, Rsi, Rdi, Rbp};
    ShadowThread& thread = checker.thread();
    const auto& registers = thread.mode == CpuMode::Bits32 ? i386_registers : amd64_registers;
    thread.system_call = call;
    for (size_t index = 0; index < registers.size(); index++) {
        thread.system_call_tags[index] = checker.registers.tag(registers[index]);
        const bool is_used = index < arguments_always_used(call) && call.kinds[index] != ArgumentKind::None;
        if (is_used && static_cast<u32>(checker.registers.undefined_bits(registers[index])) != 0) {
            report_undefined_value(checker, Violation::Use::SystemCall, location_of_call(checker), call.name);
        }
    }
    checker.registers.define(Rax);
}

void check_kernel_access(Checker& checker, VirtAddr address, u64 size, Access access) {
    if (const std::optional<SystemCallEvent>& call = checker.thread().system_call) {
        const std::optional<size_t> argument = argument_holding(*call, address);
        const Tag tag = argument ? checker.thread().system_call_tags[*argument] : 0;
        const bool is_input = access == Access::Read && must_be_defined(*call, argument, address);
        if (is_input || tag != 0) {
            const Violation violation = {.use = Violation::Use::SystemCall,
                                         .location = location_of_call(checker),
                                         .routine = call->name,
                                         .address = address,
                                         .size = size,
                                         .writes = access == Access::Write};
            if (is_input) check_input(checker, violation, tag, CheckLevel::Library);
            if (!is_input) check_bounds(checker, violation, tag, CheckLevel::Library);
        }
        if (argument && call->kinds[*argument] == ArgumentKind::StringList) follow_list(checker, *argument);
    }
    if (access == Access::Write) checker.space().shadow.define(address, size);
}

void end_system_call(Checker& checker, SystemCallResult result) {
    const std::optional<SystemCallEvent> call = std::exchange(checker.thread().system_call, std::nullopt);
    if (call && call->name == "brk")
        note_break(checker, VirtAddr(result.value & low_mask(8 * checker.thread().word_size())));
    if (call && maps_private_memory(*call) && !checker.thread().is_in_allocator()) {
        note_untracked_memory(checker, location_of_call(checker));
    }
}

}  // namespace cutaway::check
