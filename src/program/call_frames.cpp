#include "program/call_frames.h"

#include <dwarf.h>

#include <cstdlib>

#include "base/bits.h"
#include "program/dwarf_machine.h"

namespace cutaway {

CallFrames::CallFrames(const ElfFile& file, const DebugInfo& debug_info)
    : numbering_(file.word_size() == 4 ? ia32_numbering : x86_64_numbering),
      exception_tables_(dwarf_getcfi_elf(file.handle()), dwarf_cfi_end),
      debug_tables_(dwarf_getcfi(debug_info.handle())) {}

Dwarf_Frame* CallFrames::rules_at(LinkAddr address) {
    const auto [found, is_new] = rules_.try_emplace(address, nullptr, std::free);
    Dwarf_Frame* rules = nullptr;
    if (is_new && (dwarf_cfi_addrframe(exception_tables_.get(), address.value, &rules) == 0 ||
                   dwarf_cfi_addrframe(debug_tables_, address.value, &rules) == 0)) {
        found->second.reset(rules);
    }
    return found->second.get();
}

std::optional<Unwound> CallFrames::unwind(LinkAddr address, const FrameRegisters& registers, const WordReader& read) {
    Dwarf_Frame* rules = rules_at(address);
    if (rules == nullptr) return std::nullopt;

    DwarfMachine machine(registers, read);
    Dwarf_Op* rule = nullptr;
    size_t length = 0;
    if (dwarf_frame_cfa(rules, &rule, &length) != 0) return std::nullopt;
    machine.frame_address = machine.evaluate({rule, length});
    if (!machine.frame_address) return std::nullopt;

    Unwound unwound = {.frame_address = VirtAddr(*machine.frame_address & low_mask(8 * numbering_.word_size))};
    dwarf_frame_info(rules, nullptr, nullptr, &unwound.is_signal);
    for (unsigned number = 0; number <= numbering_.program_counter; number++) {
        std::array<Dwarf_Op, 3> room;
        if (dwarf_frame_register(rules, static_cast<int>(number), room.data(), &rule, &length) != 0) continue;
        if (length > 0) {
            const Location kept = machine.locate({rule, length});
            if (kept.kind == Location::Kind::Memory) unwound.saved_at[number] = VirtAddr(kept.value);
            unwound.caller[number] = machine.word_at(kept);
        } else if (number != numbering_.program_counter) {
            unwound.caller[number] = registers[number];  // the function has not touched it
        }
    }
    unwound.caller[numbering_.stack_pointer] = unwound.frame_address.value;
    return unwound;
}

std::optional<Unwound> unwind_at_entry(const DwarfNumbering& numbering, const FrameRegisters& registers,
                                       const WordReader& read) {
    const std::optional<u64> top = registers[numbering.stack_pointer];
    if (!top) return std::nullopt;
    Unwound unwound = {.frame_address = VirtAddr(*top) + numbering.word_size, .caller = registers};
    unwound.caller[numbering.program_counter] = read(VirtAddr(*top));
    unwound.saved_at[numbering.program_counter] = VirtAddr(*top);
    unwound.caller[numbering.stack_pointer] = unwound.frame_address.value;
    return unwound;
}

std::optional<Unwound> unwind_by_frame_pointer(const DwarfNumbering& numbering, const FrameRegisters& registers,
                                               const WordReader& read) {
    const std::optional<u64> base = registers[numbering.frame_pointer];
    if (!base || base < registers[numbering.stack_pointer]) return std::nullopt;
    // What `leave` would do.
    FrameRegisters left = registers;
    left[numbering.frame_pointer] = read(VirtAddr(*base));
    left[numbering.stack_pointer] = *base + numbering.word_size;
    std::optional<Unwound> unwound = unwind_at_entry(numbering, left, read);
    unwound->saved_at[numbering.frame_pointer] = VirtAddr(*base);
    return unwound;
}

}  // namespace cutaway
