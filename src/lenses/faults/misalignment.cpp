// Some instructions need a 16-byte operand to start at a multiple of 16. When one does not, either the pointer is at
// fault, or a caller left the stack misaligned, and with it every local variable.
#include "base/messages.h"
#include "base/text.h"
#include "lenses/faults/explanations.h"

namespace cutaway {
namespace {

constexpr u64 alignment = 16;
constexpr u64 red_zone = 128;

// Compiled code lays out its frame for a stack pointer that was aligned at the call. So the culprit is the first
// function, going outwards, that was itself called rightly. It is to blame only if that would have aligned the address.
std::optional<size_t> find_misaligning_caller(const std::vector<Activation>& stack, VirtAddr stack_pointer,
                                              VirtAddr address) {
    size_t caller = 0;
    while (caller + 1 < stack.size() && stack[caller].frame_address.value % alignment != 0) {
        caller++;
    }
    if (caller == 0) return std::nullopt;
    const VirtAddr at_call = stack[caller - 1].frame_address;
    const bool is_in_those_frames = address >= stack_pointer - red_zone && address < at_call;
    return is_in_those_frames && (at_call - address) % alignment == 0 ? std::optional(caller) : std::nullopt;
}

// The instruction and the intrinsic that do the same at any address, going by the suffix: ps, pd or an integer's.
std::string unaligned_twin(const std::string& mnemonic, Access access) {
    const char* verb = access == Access::Write ? "storeu" : "loadu";
    if (mnemonic.ends_with("ps")) return fmt::format("_mm_{}_ps (movups)", verb);
    if (mnemonic.ends_with("pd")) return fmt::format("_mm_{}_pd (movupd)", verb);
    return fmt::format("_mm_{}_si128 (movdqu)", verb);
}

}  // namespace

void explain_misalignment(Inspector& inspector, const ThreadView& thread, const std::vector<Activation>& stack,
                          Diagnostic& result) {
    const VirtAddr address = result.access->address;
    result.kind = "misaligned-access";
    result.headline =
        tr("an instruction needs an address that is a multiple of 16, but got {}", format_hex(address.value));

    if (const auto caller = find_misaligning_caller(stack, VirtAddr(thread.registers[Rsp]), address)) {
        const char* pointer = thread.registers.mode == CpuMode::Bits32 ? "%esp" : "%rsp";
        result.notes.push_back(tr("{} was {} when {} called {}, so the stack has been misaligned since.", pointer,
                                  format_hex(stack[*caller - 1].frame_address.value),
                                  abbreviate_function_name(name_function(inspector, stack, *caller)),
                                  abbreviate_function_name(name_function(inspector, stack, *caller - 1))));
        result.help = tr("{} must be a multiple of 16 before each call. Count the pushes, and pad them.", pointer);
        return;
    }
    result.help = tr(
        "Align the data to 16 bytes, as alignas(16) and aligned_alloc do, and use offsets that are multiples of 16.");
    if (result.instruction.find("%xmm") == std::string::npos) return;
    const std::string mnemonic = result.instruction.substr(0, result.instruction.find(' '));
    result.help += ' ' + tr("Or use {}, which takes any address. If the compiler chose the instruction, look for a "
                            "pointer that was cast to a type with a stricter alignment.",
                            unaligned_twin(mnemonic, result.access->access));
}

}  // namespace cutaway
