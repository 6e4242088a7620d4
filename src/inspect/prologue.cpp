// Hand-written assembly seldom has unwinding tables, and often no frame pointer. Its frame is found by reading the
// function from its start, and counting what it has put on the stack.
#include "inspect/backtrace.h"
#include "inspect/machine_code.h"

namespace cutaway {
namespace {

constexpr u64 longest_function = 4096;

// A label that is not global has no symbol of its own, so a function is known to start there by a call to it.
VirtAddr find_entry(const std::vector<ScannedInstruction>& code, VirtAddr address) {
    VirtAddr entry = code.front().address;
    for (const ScannedInstruction& call : code) {
        if (call.calls <= address) entry = std::max(entry, call.calls);
    }
    return entry;
}

// How many bytes it adds to the stack. Nothing if that is not a constant.
std::optional<i64> growth_by(const ScannedInstruction& instruction, i64 word_size) {
    if (instruction.is(ZYDIS_MNEMONIC_PUSH)) return word_size;
    if (instruction.is(ZYDIS_MNEMONIC_POP)) return -word_size;
    if (instruction.is(ZYDIS_MNEMONIC_LEAVE) || instruction.is(ZYDIS_MNEMONIC_ENTER)) return std::nullopt;
    if (instruction.target != Rsp) return 0;
    if (instruction.is(ZYDIS_MNEMONIC_SUB)) return instruction.immediate;
    if (instruction.is(ZYDIS_MNEMONIC_ADD) && instruction.immediate) return -*instruction.immediate;
    return std::nullopt;
}

// What lies above the stack pointer when the instruction that holds `address` is next.
std::optional<i64> depth_at(const std::vector<ScannedInstruction>& code, VirtAddr address, i64 word_size) {
    const VirtAddr entry = find_entry(code, address);
    i64 depth = 0;
    i64 depth_at_branch = 0;  // the code after a return is reached by a jump
    bool has_frame_pointer = false;
    for (const ScannedInstruction& instruction : code) {
        if (instruction.address < entry) continue;
        if (instruction.next > address) {
            if (instruction.is_return()) return 0;
            return has_frame_pointer ? std::nullopt : std::optional(depth);
        }
        const std::optional<i64> growth = growth_by(instruction, word_size);
        has_frame_pointer |= !growth || instruction.is_move(Rsp, Rbp);
        depth += growth.value_or(0);
        if (instruction.is_jump()) depth_at_branch = depth;
        if (instruction.is_return()) depth = depth_at_branch;
    }
    return std::nullopt;
}

}  // namespace

std::optional<Unwound> unwind_by_reading_code(const CodePlace& place, const DwarfNumbering& numbering,
                                              const FrameRegisters& registers, const WordReader& read) {
    const Symbol* function = place.function();
    if (function == nullptr || function->size > longest_function || !registers[numbering.stack_pointer]) return {};
    std::vector<ScannedInstruction> code;
    scan_function(*place.binary, *function, 0, [&](const ScannedInstruction& instruction) {
        code.push_back(instruction);
        return true;
    });
    if (code.empty()) return {};
    const std::optional<i64> depth = depth_at(code, VirtAddr(place.address.value), numbering.word_size);
    if (!depth || *depth < 0) return {};
    FrameRegisters at_entry = registers;
    *at_entry[numbering.stack_pointer] += *depth;
    return unwind_at_entry(numbering, at_entry, read);
}

}  // namespace cutaway
