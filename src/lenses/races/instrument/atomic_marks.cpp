#include "lenses/races/instrument/atomic_marks.h"

#include "base/bits.h"
#include "base/embedded.h"
#include "inspect/machine_code.h"

namespace cutaway {
std::span<const EmbeddedFile> atomic_marks_header();
}

namespace cutaway::races {
namespace {

// These are as in the header. A mark's displacement is the first one's plus its kind.
constexpr i64 first_mark = 0x41746f00;
constexpr i64 last_mark = first_mark + static_cast<i64>(AtomicMark::Kind::Fence);
constexpr const char* marks_section = ".cutaway.atomics";

}  // namespace

std::optional<AtomicMark> read_atomic_mark(const x86::Instruction& instruction) {
    const ZydisDecodedOperand& operand = instruction.operands[0];
    if (instruction.form.mnemonic != ZYDIS_MNEMONIC_NOP || instruction.form.operand_count == 0) return std::nullopt;
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return std::nullopt;
    const i64 number = operand.mem.disp.value;
    const std::optional<Register> address = general_register(operand.mem.base);
    const std::optional<Register> order = general_register(operand.mem.index);
    if (number < first_mark || number > last_mark || !address || !order) return std::nullopt;
    return AtomicMark{static_cast<AtomicMark::Kind>(number - first_mark), *address, *order};
}

// A mark is the opcode of a long nop, a byte that names the registers, and the displacement.
bool uses_atomic_marks(const ElfFile& file) {
    constexpr std::array<u8, 3> opcode = {0x0f, 0x1f, 0x84};
    const ElfFile::Section* text = file.find_section(".text");
    if (text == nullptr || !has_atomic_marks(file)) return false;
    const std::span<const u8> code = file.bytes_at(text->start);
    for (size_t at = 0; at + opcode.size() + 1 + sizeof(i32) <= code.size(); at++) {
        if (!std::ranges::equal(code.subspan(at, opcode.size()), opcode)) continue;
        const i64 number = load<i32>(&code[at + opcode.size() + 1]);
        if (number >= first_mark && number <= last_mark) return true;
    }
    return false;
}

bool has_atomic_marks(const ElfFile& file) {
    return file.find_section(marks_section) != nullptr;
}

std::vector<std::string> flags_for_atomic_marks(const fs::path& folder) {
    const EmbeddedFile& header = atomic_marks_header()[0];
    write_file(folder / header.name, header.content);
    return {"-include", folder / header.name};
}

void compile_with_atomic_marks(Program& program, const CompileOptions& options) {
    const TemporaryFolder folder;
    if (!try_compiling(program, options, flags_for_atomic_marks(folder.path()))) compile_program(program, options);
}

}  // namespace cutaway::races
