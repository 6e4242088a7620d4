#include "lenses/races/instrument/atomic_marks.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "base/text.h"
#include "inspect/machine_code.h"

namespace cutaway::races {
namespace {

using MarkKind = AtomicMark::Kind;

// A mark's displacement is this number plus its kind.
constexpr i64 first_mark = 0x41746f00;
constexpr const char* marks_section = ".cutaway.atomics";

// The orders stay as they are written, since a compiler takes one that is not a constant for the strongest.
constexpr const char* header_start =
    R"header(#if !defined __ASSEMBLER__ && (!defined __cplusplus || __cplusplus >= 201103L)
#pragma GCC system_header
__asm__(".pushsection {}\n.byte 0\n.popsection");
#ifdef __cplusplus
#define __cutaway_let auto
#else
#define __cutaway_let __auto_type
#endif
#define __cutaway_mark(number, address, order) \
    __asm__ __volatile__("nopl %c2(%0,%1)" : : "r"(address), "r"((long)(order)), "i"(number))
)header";

// One of the compiler's own functions, which <stdatomic.h> and <atomic> are written with.
struct Builtin {
    std::string name;
    MarkKind kind = MarkKind::Load;
    unsigned operands = 0;    // between the address and the orders
    std::string fixed_order;  // of the older ones, which take none
    bool may_be_weak = false;
};

std::vector<Builtin> atomic_builtins() {
    using enum AtomicMark::Kind;
    std::vector<Builtin> builtins = {
        {"__atomic_load_n", Load},
        {"__atomic_load", Load, 1},
        {"__atomic_store_n", Store, 1},
        {"__atomic_store", Store, 1},
        {"__atomic_clear", Store},
        {"__atomic_exchange_n", ReadModifyWrite, 1},
        {"__atomic_exchange", ReadModifyWrite, 2},
        {"__atomic_test_and_set", ReadModifyWrite},
        {.name = "__atomic_compare_exchange_n", .kind = CompareExchange, .operands = 2, .may_be_weak = true},
        {.name = "__atomic_compare_exchange", .kind = CompareExchange, .operands = 2, .may_be_weak = true},
        {"__c11_atomic_load", Load},
        {"__c11_atomic_store", Store, 1},
        {"__c11_atomic_exchange", ReadModifyWrite, 1},
        {"__c11_atomic_compare_exchange_strong", CompareExchange, 2},
        {"__c11_atomic_compare_exchange_weak", CompareExchange, 2},
        {"__sync_lock_release", Store, 0, "__ATOMIC_RELEASE"},
    };
    for (const char* operation : {"add", "sub", "and", "or", "xor", "nand"}) {
        builtins.push_back({fmt::format("__atomic_fetch_{}", operation), ReadModifyWrite, 1});
        builtins.push_back({fmt::format("__atomic_{}_fetch", operation), ReadModifyWrite, 1});
        builtins.push_back({fmt::format("__c11_atomic_fetch_{}", operation), ReadModifyWrite, 1});
    }
    return builtins;
}

i64 number_of_mark(MarkKind kind) {
    return first_mark + static_cast<i64>(kind);
}

// A macro is not expanded within itself, so it can have the name of the function that it calls. The operands are worked
// out first, since they may use the same variable, and the mark speaks of the very next access to it.
std::string define_wrapper(const Builtin& builtin) {
    Words parameters;
    Words arguments;
    std::string body;
    for (unsigned index = 0; index <= builtin.operands; index++) {
        parameters.push_back(fmt::format("operand{}", index));
        arguments.push_back(fmt::format("__cutaway_operand{}", index));
        body += fmt::format("__cutaway_let {} = ((void)0, ({})); ", arguments.back(), parameters.back());
    }
    Words constants;
    if (builtin.may_be_weak) constants.emplace_back("weak");
    std::string order = builtin.fixed_order;
    if (order.empty()) constants.push_back(order = "order");
    if (builtin.kind == MarkKind::CompareExchange) {
        constants.emplace_back("failure");
        order = "(long)(order) | (long)(failure) << 8";
    }
    extend(parameters, constants);
    extend(arguments, constants);
    return fmt::format(
        "#define {0}({1}) __extension__({{ {2}__cutaway_mark({3}, __cutaway_operand0, {4}); {0}({5}); }})\n",
        builtin.name, join(parameters, ", "), body, number_of_mark(builtin.kind), order, join(arguments, ", "));
}

std::string define_fence(std::string_view name, std::string_view parameter, std::string_view order) {
    return fmt::format("#define {0}({1}) __extension__({{ __cutaway_mark({2}, 0L, {3}); {0}({1}); }})\n", name,
                       parameter, number_of_mark(MarkKind::Fence), order);
}

}  // namespace

std::optional<AtomicMark> read_atomic_mark(const x86::Instruction& instruction) {
    const ZydisDecodedOperand& operand = instruction.operands[0];
    if (instruction.form.mnemonic != ZYDIS_MNEMONIC_NOP || instruction.form.operand_count == 0) return std::nullopt;
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return std::nullopt;
    const i64 number = operand.mem.disp.value;
    const std::optional<Register> address = general_register(operand.mem.base);
    const std::optional<Register> order = general_register(operand.mem.index);
    if (number < first_mark || number > number_of_mark(MarkKind::Fence) || !address || !order) return std::nullopt;
    return AtomicMark{static_cast<MarkKind>(number - first_mark), *address, *order};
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
    std::string header = fmt::format(header_start, marks_section) + concatenated(atomic_builtins(), define_wrapper);
    header += define_fence("__atomic_thread_fence", "order", "order");
    header += define_fence("__c11_atomic_thread_fence", "order", "order");
    header += define_fence("__sync_synchronize", "", "__ATOMIC_SEQ_CST");
    write_file(folder / "atomics.h", header + "#endif\n");
    return {"-include", folder / "atomics.h"};
}

void compile_with_atomic_marks(Program& program, const CompileOptions& options) {
    const TemporaryFolder folder;
    if (!try_compiling(program, options, flags_for_atomic_marks(folder.path()))) compile_program(program, options);
}

}  // namespace cutaway::races
