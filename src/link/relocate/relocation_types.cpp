#include "link/relocate/relocation_types.h"

#include <array>

#include "link/elf.h"
#include "report/layout.h"

namespace cutaway::link {
namespace {

using Table = std::array<RelocationType, 64>;

constexpr Table x86_64_types() {
    Table types;
    types[R_X86_64_NONE] = {"R_X86_64_NONE"};
    types[R_X86_64_64] = {"R_X86_64_64", Method::Absolute, 8};
    types[R_X86_64_32] = {"R_X86_64_32", Method::Absolute, 4, Range::Unsigned};
    types[R_X86_64_32S] = {"R_X86_64_32S", Method::Absolute, 4, Range::Signed};
    types[R_X86_64_16] = {"R_X86_64_16", Method::Absolute, 2, Range::Either};
    types[R_X86_64_8] = {"R_X86_64_8", Method::Absolute, 1, Range::Either};
    types[R_X86_64_PC64] = {"R_X86_64_PC64", Method::PcRelative, 8};
    types[R_X86_64_PC32] = {"R_X86_64_PC32", Method::PcRelative, 4, Range::Signed};
    types[R_X86_64_PC16] = {"R_X86_64_PC16", Method::PcRelative, 2, Range::Signed};
    types[R_X86_64_PC8] = {"R_X86_64_PC8", Method::PcRelative, 1, Range::Signed};
    types[R_X86_64_PLT32] = {"R_X86_64_PLT32", Method::ThroughPlt, 4, Range::Signed};
    types[R_X86_64_GOTPCREL] = {"R_X86_64_GOTPCREL", Method::ThroughGot, 4, Range::Signed};
    types[R_X86_64_GOTPCRELX] = {"R_X86_64_GOTPCRELX", Method::GotRelaxed, 4, Range::Signed};
    types[R_X86_64_REX_GOTPCRELX] = {"R_X86_64_REX_GOTPCRELX", Method::GotRelaxed, 4, Range::Signed};
    types[R_X86_64_GOTPCREL64] = {"R_X86_64_GOTPCREL64", Method::ThroughGot, 8};
    types[R_X86_64_GOT32] = {"R_X86_64_GOT32", Method::SlotFromGot, 4, Range::Signed};
    types[R_X86_64_GOT64] = {"R_X86_64_GOT64", Method::SlotFromGot, 8};
    types[R_X86_64_GOTOFF64] = {"R_X86_64_GOTOFF64", Method::FromGot, 8};
    types[R_X86_64_GOTPC32] = {"R_X86_64_GOTPC32", Method::GotFromPc, 4, Range::Signed};
    types[R_X86_64_GOTPC64] = {"R_X86_64_GOTPC64", Method::GotFromPc, 8};
    types[R_X86_64_PLTOFF64] = {"R_X86_64_PLTOFF64", Method::PltFromGot, 8};
    types[R_X86_64_SIZE32] = {"R_X86_64_SIZE32", Method::Size, 4, Range::Unsigned};
    types[R_X86_64_SIZE64] = {"R_X86_64_SIZE64", Method::Size, 8};
    types[R_X86_64_TPOFF32] = {"R_X86_64_TPOFF32", Method::LocalExec, 4, Range::Signed};
    types[R_X86_64_TPOFF64] = {"R_X86_64_TPOFF64", Method::LocalExec, 8};
    types[R_X86_64_GOTTPOFF] = {"R_X86_64_GOTTPOFF", Method::InitialExec, 4, Range::Signed};
    types[R_X86_64_TLSGD] = {"R_X86_64_TLSGD", Method::GeneralDynamic, 4, Range::Signed};
    types[R_X86_64_TLSLD] = {"R_X86_64_TLSLD", Method::LocalDynamic, 4, Range::Signed};
    types[R_X86_64_DTPOFF32] = {"R_X86_64_DTPOFF32", Method::OffsetInModule, 4, Range::Signed};
    types[R_X86_64_DTPOFF64] = {"R_X86_64_DTPOFF64", Method::OffsetInModule, 8};
    types[R_X86_64_GOTPC32_TLSDESC] = {"R_X86_64_GOTPC32_TLSDESC", Method::Descriptor, 4, Range::Signed};
    types[R_X86_64_TLSDESC_CALL] = {"R_X86_64_TLSDESC_CALL", Method::DescriptorCall, 2};
    return types;
}

// Addresses wrap around at 32 bits there, so every value fits.
constexpr Table i386_types() {
    Table types;
    types[R_386_NONE] = {"R_386_NONE"};
    types[R_386_32] = {"R_386_32", Method::Absolute, 4};
    types[R_386_PC32] = {"R_386_PC32", Method::PcRelative, 4};
    types[R_386_PLT32] = {"R_386_PLT32", Method::PcRelative, 4};
    types[R_386_GOT32] = {"R_386_GOT32", Method::SlotFromGot, 4};
    types[R_386_GOT32X] = {"R_386_GOT32X", Method::SlotFromGot, 4};
    types[R_386_GOTOFF] = {"R_386_GOTOFF", Method::FromGot, 4};
    types[R_386_GOTPC] = {"R_386_GOTPC", Method::GotFromPc, 4};
    return types;
}

constexpr Table x86_64_table = x86_64_types();
constexpr Table i386_table = i386_types();
constexpr RelocationType unsupported;

}  // namespace

const RelocationType& relocation_type(u32 number, bool is_i386) {
    const Table& table = is_i386 ? i386_table : x86_64_table;
    return number < table.size() ? table[number] : unsupported;
}

Formula formula_of(Method method) {
    switch (method) {
    case Method::Absolute:
    case Method::LoaderAddsBase: return {Term::Symbol};
    case Method::PcRelative:
    case Method::GotRelaxed: return {Term::Symbol, Term::Place};
    case Method::ThroughPlt: return {Term::PltEntry, Term::Place};
    case Method::ThroughGot: return {Term::GotSlot, Term::Place};
    case Method::FromGot: return {Term::Symbol, Term::Got};
    case Method::GotFromPc: return {Term::Got, Term::Place};
    case Method::SlotFromGot: return {Term::GotSlot, Term::Got};
    case Method::PltFromGot: return {Term::PltEntry, Term::Got};
    case Method::Size: return {Term::Size};
    case Method::LocalExec:
    case Method::GeneralToLocalExec:
    case Method::DescriptorToLocalExec: return {Term::Symbol, Term::ThreadPointer};
    case Method::InitialExec:
    case Method::GeneralToInitialExec:
    case Method::DescriptorToInitialExec: return {Term::TlsOffsetSlot, Term::Place};
    case Method::GeneralDynamic: return {Term::TlsIndexSlot, Term::Place};
    case Method::LocalDynamic: return {Term::TlsModuleSlot, Term::Place};
    case Method::OffsetInModule: return {Term::Symbol, Term::TlsStart};
    case Method::Descriptor: return {Term::TlsDescriptorSlot, Term::Place};
    default: return {};
    }
}

}  // namespace cutaway::link
