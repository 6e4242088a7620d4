#include "explore/random_programs.h"

#include <fmt/format.h>

#include <vector>

#include "base/random.h"

namespace cutaway::explore {
namespace {

// %bl is each actor's one register. {v} is a variable, and {letter} differs from actor to actor.
constexpr std::string_view load = "mov {v}, %bl";
constexpr std::string_view store = "lea 1(%rbx), %eax; mov %al, {v}";
constexpr std::string_view add = "lock incb {v}";
constexpr std::string_view swap = "mov $1, %bl; xchg %bl, {v}";
constexpr std::string_view print = "and $3, %ebx; lea {letter}(%rbx), %eax; push %rax; sys 1, $1, %rsp, $1; pop %rax";
constexpr std::string_view show =
    "mov {v}, %bl; and $3, %ebx; lea {letter}(%rbx), %eax; push %rax; sys 1, $1, %rsp, $1; pop %rax";
constexpr std::string_view spin = "1: cmpb $0, {v}; je 1b";
constexpr std::string_view crash_if_set = "cmpb $0, {v}; je 1f; ud2; 1:";
constexpr std::string_view pause_unless_set = "cmpb $0, {v}; jne 1f; sys 34; 1:";
constexpr std::string_view sleep = "sys 35, $second";
constexpr std::string_view send = "push %rbx; sys 1, $4, %rsp, $1; pop %rax";
constexpr std::string_view receive = "sys 0, $3, %r15, $1";
constexpr std::string_view signal_first = "sys 62, $10, $10";
constexpr std::string_view kill_second = "sys 62, $11, $9";
constexpr std::string_view stop_second = "sys 62, $11, $19";
constexpr std::string_view continue_second = "sys 62, $11, $18";
constexpr std::string_view block = "sys 14, $0, $everything";
constexpr std::string_view unblock = "sys 14, $1, $everything";

// The plain search stops only after an access, and a handler may land as soon as %bl has changed.
constexpr std::string_view wait = "sys 61, $-1; mov %al, %bl; push %rbx; pop %rbx";
constexpr std::string_view poll_children = "sys 61, $-1, $0, $1; mov %al, %bl; push %rbx; pop %rbx";
constexpr std::string_view ask_for_parent = "sys 110; mov %al, %bl; push %rbx; pop %rbx";

constexpr std::string_view prologue = R"(
        .macro sys number, first=$0, second=$0, third=$0, fourth=$8
        mov \first, %rdi; mov \second, %rsi; mov \third, %rdx; mov \fourth, %r10; mov $\number, %eax
        .if \number == 61
        xor %r10d, %r10d
        .endif
        syscall
        .endm
        .data
second: .quad 1, 0
everything: .quad -1
action: .quad handler, 0x14000000, restorer, 0
ends:   .quad 0
own:    .quad 0
        .bss
        .align 4096
stacks: .space 3 * 8192
        .text
        .globl _start
restorer: mov $15, %eax; syscall
_start: mov $own, %r15; mov $stacks + 8192, %rsp; xor %ebx, %ebx
)";

using Steps = std::vector<std::string_view>;

struct Family {
    std::string setup;
    bool has_threads = false;
    Steps of_first;
    Steps of_others;
    Steps of_handler;
    bool clock_waits = false;
};

std::vector<Family> families() {
    const std::string share = "xor %r9d, %r9d; mov $-1, %r8; sys 9, $0, $4096, $3, $0x21; mov %rax, %r15\n";
    const std::string catch_user = "sys 13, $10, $action\n";
    const std::string catch_child = "sys 13, $17, $action\n";
    const std::string pipe = "sys 22, $ends\n";
    const Steps memory = {load, store, store, add, swap, print, show, show, spin, crash_if_set};
    const Steps interrupted = {load, store, store, show, show, block, unblock, spin, pause_unless_set, wait};
    const Steps handling = {store, add, show, load};
    return {
        {"", true, memory, memory},
        {share, false, {load, store, show, show, spin, wait, kill_second}, memory},
        {catch_user, false, interrupted, {signal_first, signal_first, print, sleep}, handling},
        {catch_child, false, interrupted, {print, sleep, ask_for_parent}, {store, add, show, poll_children}},
        {catch_user, true, {load, store, show, block, unblock, spin}, {signal_first, store, show}, handling},
        {pipe, false, {send, receive, show, print, wait}, {send, send, receive, show, print}},
        {pipe, true, {send, receive, show, store}, {send, receive, show, load, print}},
        {"", false, {print, print, wait, wait, poll_children, sleep}, {print, print, ask_for_parent, sleep}},
        {catch_child,
         false,
         {print, sleep, sleep, kill_second, stop_second, continue_second, show},
         {print, sleep, sleep},
         handling,
         true},
    };
}

std::string random_steps(Random& random, const Steps& choices, u64 count, char letter) {
    std::string text;
    for (; count > 0 && !choices.empty(); count--) {
        const std::string variable = random.below(3) == 0 ? "1(%r15)" : "(%r15)";
        text += fmt::format(fmt::runtime(choices[random.below(choices.size())]), fmt::arg("v", variable),
                            fmt::arg("letter", int{letter})) +
                '\n';
    }
    return text;
}

}  // namespace

bool needs_waiting_clock(u64 seed) {
    return families()[seed % families().size()].clock_waits;
}

std::string random_program(u64 seed) {
    Random random(seed);
    const Family family = families()[seed % families().size()];
    const u64 others = 1 + random.below(2);
    const u64 length = others == 1 ? 4 : 2;
    const std::string end = family.has_threads && random.below(3) > 0 ? "sys 60, %rbx\n" : "sys 231, %rbx\n";

    std::string text = std::string(prologue) + family.setup;
    for (u64 other = 1; other <= others; other++) {
        text += family.has_threads ? fmt::format("sys 56, $0x10f00, $stacks+{}", 8192 * (other + 1)) : "sys 57";
        text += fmt::format("; test %eax, %eax; jz other{}\n", other);
    }
    text += random_steps(random, family.of_first, length + 1, 'a') + end;
    for (u64 other = 1; other <= others; other++) {
        const char letter = static_cast<char>('a' + 4 * other);
        text +=
            fmt::format("other{}:\n{}sys 60, %rbx\n", other, random_steps(random, family.of_others, length, letter));
    }
    return text + "handler:\n" + random_steps(random, family.of_handler, 1 + random.below(2), 'w') + "ret\n";
}

}  // namespace cutaway::explore
