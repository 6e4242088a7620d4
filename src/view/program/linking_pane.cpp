// How a call reaches a shared library: through an entry of the PLT, which jumps to wherever its slot of the GOT points.
// At first the slot points back into the PLT, and so to the dynamic linker, which finds the function and fills it in.
#include <algorithm>

#include "base/messages.h"
#include "base/text.h"
#include "cpu/x86/decoder.h"
#include "view/program/panes.h"
#include "view/program/stack.h"

namespace cutaway::view {
namespace {

constexpr size_t most_entries = 200;

struct Entry {
    VirtAddr start;
    u64 size = 0;
    std::string title;  // "puts@plt" or "PLT[0]"
    const Symbol* stub = nullptr;

    bool holds(VirtAddr address) const { return address - start < size; }
};

class LinkingPane {
public:
    LinkingPane(Session& session, const Focus& focus)
        : inspector_(session.inspector()), focus_(focus), calls_(find_calls(inspector_, focus.thread)) {
        choose_code();
        if (code_.binary != nullptr) find_entries();
    }

    answers::Linking show() {
        const Entry* current = find_current_entry();
        answers::Linking shown = {rip(), tell(current)};
        if (current != nullptr) shown.current = current->start;
        for (const Entry& entry : entries_) {
            if (shown.entries.size() < most_entries || &entry == current) shown.entries.push_back(show_entry(entry));
        }
        shown.entries_left_out = entries_.size() - shown.entries.size();
        return shown;
    }

private:
    VirtAddr rip() const { return focus_.thread.registers.rip; }

    // Each file has tables of its own. These are the ones that the user's innermost call goes through.
    void choose_code() {
        for (const LoadedCode& code : loaded_code(inspector_, focus_.process())) {
            if (code_.binary == nullptr || code.binary == calls_[users_call(calls_)].place.binary) code_ = code;
        }
    }

    void find_entries() {
        for (const ElfFile::Section& section : code_.binary->elf().sections()) {
            if (!section.name.starts_with(".plt")) continue;
            const u64 size = section.name == ".plt" ? 16 : std::max<u64>(section.entry_size, 8);
            const u64 end = std::min<u64>(section.size, code_.binary->elf().bytes_at(section.start).size());
            for (u64 offset = 0; offset < end; offset += size) {
                const Symbol* stub = code_.binary->symbols().function_at(section.start + offset);
                if (stub != nullptr && !stub->is_stub) stub = nullptr;
                if (stub != nullptr && stub->linker_name == "__cxa_finalize") continue;  // every program has it
                const std::string title =
                    stub != nullptr ? abbreviate_function_name(stub->name()) : fmt::format("PLT[{}]", offset / size);
                entries_.push_back({code_.place(section.start + offset), size, title, stub});
            }
        }
    }

    const Entry* entry_at(VirtAddr address) const {
        const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.holds(address); });
        return found != entries_.end() ? &*found : nullptr;
    }

    std::optional<x86::Instruction> decode(VirtAddr address) const {
        const std::string bytes = inspector_.read_bytes(focus_.process(), address, x86::longest_instruction);
        const std::span code = byte_span(bytes);
        x86::Instruction instruction;
        if (x86::decode(code, address, focus_.thread.registers.mode, instruction) != x86::Decoded::Whole) return {};
        return instruction;
    }

    // What its first operand names. Position-independent 32-bit code keeps the GOT's address in %ebx.
    VirtAddr address_named_by(const x86::Instruction& instruction) const {
        const ZydisDecodedOperand& operand = instruction.operands[0];
        if (instruction.form.operand_count_visible == 0) return {};
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_EBX) {
            return table_start() + operand.mem.disp.value;
        }
        ZyanU64 target = 0;
        ZydisCalcAbsoluteAddress(&instruction.form, &operand, instruction.address.value, &target);
        return VirtAddr(target);
    }

    VirtAddr table_start() const {
        const ElfFile::Section* table = code_.binary->elf().find_section(".got.plt");
        if (table == nullptr) table = code_.binary->elf().find_section(".got");
        return table != nullptr ? code_.place(table->start) : VirtAddr();
    }

    VirtAddr value_of(VirtAddr slot) const {
        return VirtAddr(inspector_.read_word(focus_.process(), slot, focus_.word_size()).value_or(0));
    }

    // The entry of the call that is under way, or else of the one that comes next.
    const Entry* find_current_entry() const {
        constexpr unsigned call_length = 5;
        constexpr unsigned furthest_look = 24;
        if (const Entry* here = entry_at(rip()); here != nullptr && here->stub != nullptr) return here;
        const size_t users = users_call(calls_);
        VirtAddr address = users > 0 ? calls_[users].activation.address + 1 - call_length : rip();
        for (unsigned count = 0; count < (users > 0 ? 1 : furthest_look); count++) {
            const std::optional<x86::Instruction> instruction = decode(address);
            if (!instruction || instruction->form.mnemonic == ZYDIS_MNEMONIC_RET) break;
            if (instruction->form.mnemonic == ZYDIS_MNEMONIC_CALL) return entry_at(address_named_by(*instruction));
            address = instruction->next();
        }
        return nullptr;
    }

    std::string tell(const Entry* current) const {
        if (current == nullptr || current->stub == nullptr) {
            return tr("A call to a library goes to an entry of the PLT, which jumps to where its GOT slot points.");
        }
        const std::string name = abbreviate_function_name(demangle(current->stub->linker_name));
        const bool is_bound = entry_at(value_of(code_.place(current->stub->slot))) == nullptr;
        const Binary* running = calls_[0].place.binary;
        if (running != nullptr && is_dynamic_loader(running->path())) {
            return is_bound ? tr("The dynamic linker has written the address of {} into its slot.", name)
                            : tr("The dynamic linker is searching the libraries for {}.", name);
        }
        if (is_bound) return tr("The slot holds the address of {}, so a call costs only one more jump.", name);
        if (rip() == current->start)
            return tr("The slot of {} still points into the PLT, so this jump stays there.", name);
        if (entry_at(rip()) != nullptr) {
            return tr("The PLT pushes the number of {}, then which file is asking, and jumps to the dynamic linker.",
                      name);
        }
        return tr("{} has not been called yet, so its slot still points back into the PLT.", name);
    }

    answers::GotSlot show_slot(VirtAddr slot) {
        const VirtAddr value = value_of(slot);
        const u64 index = (slot - table_start()) / focus_.word_size();
        const CodePlace place = inspector_.locate(focus_.process(), value);
        const bool is_bound = entry_at(value) == nullptr;
        std::string target = is_bound ? name_address(inspector_, focus_.process(), value) : "";
        if (index == 1) target = tr("this file's tables");
        if (index == 2) target = tr("the dynamic linker");
        const std::string title = slot >= table_start() ? fmt::format("GOT[{}]", index) : "GOT";
        const std::string library(place.binary != nullptr && is_bound ? place.binary->file_name() : "");
        return {title, slot, focus_.word_size(), value, is_bound, value ? target : "", library};
    }

    answers::PltEntry show_entry(const Entry& entry) {
        answers::PltEntry shown = {entry.title, entry.start};
        for (VirtAddr address = entry.start; entry.holds(address);) {
            const std::optional<x86::Instruction> instruction = decode(address);
            if (!instruction || instruction->form.mnemonic == ZYDIS_MNEMONIC_NOP) break;
            const VirtAddr named = address_named_by(*instruction);
            const bool reads_slot = named && instruction->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY;
            std::string text =
                inspector_.read_instruction(focus_.process(), address, focus_.thread.registers.mode).assembly;
            if (reads_slot) {
                shown.slots.push_back(show_slot(named));
                text =
                    fmt::format("{} *{}", ZydisMnemonicGetString(instruction->form.mnemonic), shown.slots.back().title);
            } else if (const Entry* target = entry_at(named)) {
                text = "jmp " + target->title;
            }
            shown.rows.push_back({address, text, reads_slot ? std::optional(named) : std::nullopt});
            if (!reads_slot && entry_at(named) != nullptr) break;
            address = instruction->next();
            if (reads_slot && instruction->form.mnemonic == ZYDIS_MNEMONIC_JMP && entry.stub == nullptr) break;
        }
        return shown;
    }

    Inspector& inspector_;
    const Focus& focus_;
    std::vector<Call> calls_;
    LoadedCode code_;
    std::vector<Entry> entries_;
};

}  // namespace

answers::Linking show_linking(Session& session, const Focus& focus) {
    return LinkingPane(session, focus).show();
}

}  // namespace cutaway::view
