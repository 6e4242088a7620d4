// Each thread has a copy of each file's thread-local storage (TLS). The program's own copy ends at the thread pointer,
// %fs:0. There are four ways to reach a variable, from the most general to the cheapest:
//
//     general dynamic   call __tls_get_addr, with the file's number and the variable's offset taken from the GOT
//     local dynamic     the same call, once, for the start of this file's copy; then add constant offsets
//     initial exec      take the distance from the thread pointer from the GOT
//     local exec        that distance is a constant
//
// A descriptor is a newer form of the first, with the function to call kept in the GOT. Code compiled with -fPIC must
// use the dynamic ways, as it might be loaded by dlopen. When it goes into a program, it is rewritten to use the
// others. A static C library does not even have __tls_get_addr.
#include <algorithm>

#include "link/relocate/apply.h"

namespace cutaway::link {
namespace {

using namespace std::string_view_literals;

constexpr auto load_thread_pointer = "\x64\x48\x8b\x04\x25\0\0\0\0"sv;  // mov %fs:0, %rax
constexpr auto add_constant = "\x48\x8d\x80"sv;                         // lea N(%rax), %rax
constexpr auto add_from_memory = "\x48\x03\x05"sv;                      // add N(%rip), %rax
constexpr auto load_argument = "\x48\x8d\x3d"sv;                        // lea N(%rip), %rdi
constexpr auto call_indirect = "\xff\x15"sv;                            // call *N(%rip)
constexpr auto jump_indirect = "\xff\x25"sv;                            // jmp *N(%rip)
constexpr auto call_direct = "\x67\xe8"sv;                              // call N, padded with a prefix
constexpr auto jump_direct = "\x90\xe9"sv;                              // nop; jmp N
constexpr auto two_byte_nop = "\x66\x90"sv;
constexpr char padding_prefix = '\x66';
constexpr char mov_opcode = '\x8b';
constexpr char lea_opcode = '\x8d';
constexpr char mov_constant_opcode = '\xc7';

bool has_bytes(const InputSection& section, u64 offset, std::string_view expected) {
    return offset <= section.bytes.size() && section.bytes.substr(offset).starts_with(expected);
}

// lea N(%rip), %reg becomes mov $N, %reg. The register's number moves to the other field of ModRM, and of REX.
void load_constant_instead(char* place) {
    constexpr int rex_w = 0x48;
    constexpr int register_operand = 0xc0;
    place[-3] = static_cast<char>(rex_w | ((place[-3] >> 2) & 1));
    place[-2] = mov_constant_opcode;
    place[-1] = static_cast<char>(register_operand | ((place[-1] >> 3) & 7));
}

}  // namespace

Rewrite rewrite_of(Method method, const InputSection& section, const Relocation& relocation) {
    switch (method) {
    case Method::GotRelaxed: return {.start = -2, .length = 6};
    case Method::GeneralToLocalExec:
    case Method::GeneralToInitialExec: return {.start = -4, .length = 16, .value_at = 8};
    case Method::LocalToLocalExec:
        return {.start = -3, .length = has_bytes(section, relocation.offset + 4, call_indirect) ? 13 : 12};
    case Method::DescriptorToLocalExec:
    case Method::DescriptorToInitialExec: return {.start = -3, .length = 7};
    case Method::DescriptorCallRemoved: return {.start = 0, .length = 2};
    default: return {};
    }
}

bool can_rewrite(Method method, const InputSection& section, const Relocation& relocation) {
    const Rewrite rewrite = rewrite_of(method, section, relocation);
    const u64 start = relocation.offset + rewrite.start;
    if (start > section.bytes.size() || start + rewrite.length > section.bytes.size()) return false;
    switch (method) {
    case Method::GotRelaxed:
        return relocation.addend == -4 &&
               (section.bytes[start] == mov_opcode || has_bytes(section, start, call_indirect) ||
                has_bytes(section, start, jump_indirect));
    case Method::GeneralToLocalExec:
    case Method::GeneralToInitialExec:
        return section.bytes[start] == padding_prefix && has_bytes(section, start + 1, load_argument) &&
               section.bytes[relocation.offset + 4] == padding_prefix;
    case Method::LocalToLocalExec:
        return has_bytes(section, start, load_argument) && (has_bytes(section, relocation.offset + 4, "\xe8") ||
                                                            has_bytes(section, relocation.offset + 4, call_indirect));
    case Method::DescriptorToLocalExec:
    case Method::DescriptorToInitialExec: return section.bytes[start + 1] == lea_opcode;
    default: return true;
    }
}

void rewrite_instructions(Method method, const Rewrite& rewrite, char* place) {
    using std::ranges::copy;
    char* start = place + rewrite.start;
    switch (method) {
    case Method::GotRelaxed:
        if (*start == mov_opcode) {
            *start = lea_opcode;
        } else {
            copy(std::string_view(start, 2) == call_indirect ? call_direct : jump_direct, start);
        }
        break;
    case Method::GeneralToLocalExec: copy(add_constant, copy(load_thread_pointer, start).out); break;
    case Method::GeneralToInitialExec: copy(add_from_memory, copy(load_thread_pointer, start).out); break;
    case Method::LocalToLocalExec:
        copy(load_thread_pointer, std::fill_n(start, rewrite.length - load_thread_pointer.size(), padding_prefix));
        break;
    case Method::DescriptorToLocalExec: load_constant_instead(place); break;
    case Method::DescriptorToInitialExec: start[1] = mov_opcode; break;
    case Method::DescriptorCallRemoved: copy(two_byte_nop, start); break;
    default: break;
    }
}

}  // namespace cutaway::link
