#include "lenses/timing/micro_ops.h"

#include <fmt/core.h>

#include "cpu/x86/decoder.h"

namespace cutaway::timing {
namespace {

// Mnemonics are in Intel's spelling, between blanks. A star stands for any ending. The first match wins.
struct Family {
    Operation operation;
    std::string_view mnemonics;
};

constexpr auto families = std::to_array<Family>({
    {Operation::Integer,
     "add sub and or xor cmp test inc dec neg not cbw cwde cdqe clc stc cmc xchg xadd bswap "
     "mov movzx movsx movsxd"},
    {Operation::ConditionalMove, "cmov* adc sbb"},
    {Operation::Shift, "shl shr sar rol ror set* bt btc btr bts cwd cdq cqo lahf sahf"},
    {Operation::Address, "lea"},
    {Operation::Multiply, "mul imul bsf bsr tzcnt lzcnt popcnt shld shrd"},
    {Operation::Divide, "div idiv"},
    {Operation::Branch, "j* call ret"},
    {Operation::FloatAdd, "adds* addp* subs* subp* min* max* cmpss cmpsd cmpps cmppd comis* ucomis*"},
    {Operation::FloatMultiply, "muls* mulp* rcp* rsqrt*"},
    {Operation::FloatDivide, "divss divps sqrtss sqrtps"},
    {Operation::DoubleDivide, "divsd divpd sqrtsd sqrtpd"},
    {Operation::Convert, "cvt*"},
    {Operation::VectorInteger, "padd* psub* pcmp* pmin* pmax* pavg*"},
    {Operation::VectorLogic, "pand* por pxor andp* andnp* orp* xorp* movap* movup* movdqa movdqu movnt*"},
    {Operation::Shuffle, "pslldq psrldq pshuf* shufp* punpck* unpck* pack* pinsrw movss movsd movh* movl*"},
    {Operation::VectorShift, "psll* psrl* psra*"},
    {Operation::VectorMultiply, "pmul* pmaddwd psadbw"},
    {Operation::Transfer, "movd movq"},
    {Operation::SignMask, "pmovmskb movmskp* pextrw"},
});

bool is_among(std::string_view mnemonic, std::string_view list) {
    for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
        end = std::min(list.find(' ', start), list.size());
        const std::string_view word = list.substr(start, end - start);
        if (word.ends_with('*') ? mnemonic.starts_with(word.substr(0, word.size() - 1)) : mnemonic == word) return true;
    }
    return false;
}

RegisterId identify(ZydisRegister name) {
    const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64: return first_general + ZydisRegisterGetId(whole);
    case ZYDIS_REGCLASS_XMM: return first_vector + ZydisRegisterGetId(name) % 16;
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX: return x87_registers;
    default: return nothing_read;
    }
}

template <size_t Size>
void add(std::array<RegisterId, Size>& list, RegisterId vacant, RegisterId id) {
    const auto place = std::ranges::find_if(list, [&](RegisterId held) { return held == vacant || held == id; });
    if (id != nothing_read && place != list.end()) *place = id;
}

VirtAddr direct_target(const x86::Instruction& instruction) {
    const auto& immediate = instruction.form.raw.imm[0];
    return immediate.is_relative != 0 ? instruction.next() + immediate.value.s : VirtAddr();
}

class Decoder {
public:
    Decoder(const x86::Instruction& instruction, const CoreConfig& core)
        : instruction_(instruction), core_(core), mnemonic_(ZydisMnemonicGetString(instruction.form.mnemonic)) {}

    MicroOps decode(bool precedes_branch) {
        if (is("nop endbr* prefetch* pause")) return {.computes = false};
        link_operands();
        link_flags();
        choose_operation();
        choose_flow();
        // A constant and an address do not both fit in the fused operation.
        uops_.absorbs_branch = core_.macro_fusion && precedes_branch && is("cmp test add sub and inc dec") &&
                               !uops_.stores && !(uops_.loads && instruction_.form.raw.imm[0].size != 0);
        if (uops_.absorbs_branch) uops_.operation = Operation::Branch;
        count_slots();
        return uops_;
    }

private:
    bool is(std::string_view mnemonics) const { return is_among(mnemonic_, mnemonics); }
    bool is_string_operation() const { return instruction_.form.meta.category == ZYDIS_CATEGORY_STRINGOP; }
    const ZydisDecodedOperand& operand(size_t index) const { return instruction_.operands[index]; }

    bool has_two_registers() const {
        return instruction_.form.operand_count_visible == 2 && operand(0).type == ZYDIS_OPERAND_TYPE_REGISTER &&
               operand(1).type == ZYDIS_OPERAND_TYPE_REGISTER;
    }

    // The processor knows that "xor %eax, %eax" gives zero, whatever was there.
    bool is_zero_idiom() const {
        return is("xor sub pxor xorp* psub*") && has_two_registers() && operand(0).reg.value == operand(1).reg.value &&
               operand(0).size >= 32;
    }

    // Writing part of a register keeps the rest, and so has to wait for it.
    bool merges_into(const ZydisDecodedOperand& written) const {
        if (ZydisRegisterGetClass(written.reg.value) != ZYDIS_REGCLASS_XMM) return written.size < 32;
        return is("cvtsi2s* cvtss2sd cvtsd2ss sqrts* rcpss rsqrtss movh* movl*") ||
               (is("movss movsd") && has_two_registers());
    }

    void link_register(const ZydisDecodedOperand& used) {
        const RegisterId id = identify(used.reg.value);
        // The front end itself keeps count of pushes and pops, and of a string operation's steps.
        const bool is_hidden = used.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
        if (is_hidden && (id == first_general + Rsp || is_string_operation())) return;
        const bool is_written = (used.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
        const bool is_read = (used.actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) != 0;
        if (is_read || (is_written && (merges_into(used) || !core_.renaming))) add(uops_.sources, nothing_read, id);
        if (is_written) add(uops_.results, nothing_written, id);
    }

    void link_memory(const ZydisDecodedOperand& used) {
        for (const ZydisRegister name : {used.mem.base, used.mem.index}) {
            if (used.mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
                add(uops_.sources, nothing_read, identify(name));
            } else {
                add(uops_.address, nothing_read, identify(name));
            }
        }
        uops_.loads |= (used.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
        uops_.stores |= (used.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    }

    void link_operands() {
        for (const ZydisDecodedOperand& used :
             std::span(instruction_.operands).first(instruction_.form.operand_count)) {
            if (used.type == ZYDIS_OPERAND_TYPE_REGISTER) link_register(used);
            if (used.type == ZYDIS_OPERAND_TYPE_MEMORY) link_memory(used);
        }
        if (is_zero_idiom() && core_.renaming) uops_.sources.fill(nothing_read);
    }

    void link_flags() {
        const ZydisAccessedFlags* flags = instruction_.form.cpu_flags;
        if (flags == nullptr) return;
        if ((flags->tested & flag::arithmetic) != 0) add(uops_.sources, nothing_read, flags_register);
        if (((flags->modified | flags->set_0 | flags->set_1) & flag::arithmetic) != 0) {
            add(uops_.results, nothing_written, flags_register);
        }
    }

    void choose_operation() {
        const auto family = std::ranges::find_if(families, [&](const Family& some) { return is(some.mnemonics); });
        const bool is_atomic = (instruction_.form.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0;
        if (family != families.end() && !is_atomic && !is_string_operation()) uops_.operation = family->operation;
        if (is("shl shr sar rol ror") && has_two_registers()) uops_.operation = Operation::VariableShift;

        const bool only_moves = (uops_.loads || uops_.stores) && is("mov* push pop leave stos* lods*");
        const bool only_renames = is("mov movap* movup* movdqa movdqu") && has_two_registers() && operand(0).size >= 32;
        const bool is_eliminated = core_.renaming && (is_zero_idiom() || (only_renames && core_.move_elimination));
        uops_.computes = !only_moves && !is_eliminated && !is("syscall int");
    }

    void choose_flow() {
        uops_.target = direct_target(instruction_);
        switch (instruction_.form.meta.category) {
        case ZYDIS_CATEGORY_COND_BR: uops_.flow = Flow::Branch; break;
        case ZYDIS_CATEGORY_UNCOND_BR: uops_.flow = uops_.target ? Flow::Jump : Flow::IndirectJump; break;
        case ZYDIS_CATEGORY_CALL: uops_.flow = uops_.target ? Flow::Call : Flow::IndirectCall; break;
        case ZYDIS_CATEGORY_RET: uops_.flow = Flow::Return; break;
        default: uops_.flow = is("syscall int* cpuid mfence lfence") ? Flow::Serialising : Flow::Onward;
        }
    }

    // Micro-fusion lets a load share a slot with the operation that uses it, and a store's address with its data.
    void count_slots() {
        const unsigned for_operation = uops_.computes ? core_[uops_.operation].micro_ops : 0;
        const unsigned for_load = uops_.loads && !(core_.micro_fusion && uops_.computes) ? 1 : 0;
        const unsigned for_store = uops_.stores ? (core_.micro_fusion ? 1 : 2) : 0;
        uops_.slots = std::max(1U, for_operation + for_load + for_store);
    }

    const x86::Instruction& instruction_;
    const CoreConfig& core_;
    std::string_view mnemonic_;
    MicroOps uops_;
};

}  // namespace

std::string register_name(RegisterId id) {
    if (id == flags_register) return "flags";
    if (id == x87_registers) return "%st";
    if (id >= first_vector) return fmt::format("%xmm{}", id - first_vector);
    return fmt::format("%{}", ZydisRegisterGetString(ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, id - first_general)));
}

MicroOps decode_micro_ops(const LoggedInstruction& instruction, const CoreConfig& core) {
    x86::Instruction decoded;
    if (x86::decode(instruction.bytes, instruction.address, instruction.mode, decoded) != x86::Decoded::Whole)
        return {};
    x86::Instruction next;
    const bool precedes_branch = x86::decode(instruction.bytes.subspan(decoded.form.length), decoded.next(),
                                             instruction.mode, next) == x86::Decoded::Whole &&
                                 next.form.meta.category == ZYDIS_CATEGORY_COND_BR;
    return Decoder(decoded, core).decode(precedes_branch);
}

}  // namespace cutaway::timing
