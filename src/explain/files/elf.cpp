#include "explain/files/elf.h"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bits.h"
#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/text.h"
#include "explain/toolchain.h"
#include "link/relocate/relocation_types.h"
#include "program/elf_file.h"
#include "program/symbols.h"

namespace cutaway::explain {
namespace {

constexpr u64 largest_file = u64{1} << 30;

struct Purpose {
    std::string_view prefix;
    const char* text;
};

// The first that fits is taken.
constexpr auto purposes = std::to_array<Purpose>({
    {".text", tr_later("machine code")},
    {".rodata", tr_later("constants and string literals")},
    {".data.rel.ro", tr_later("constants that hold addresses")},
    {".data", tr_later("variables with a first value")},
    {".bss", tr_later("variables that start as zero; takes no room in the file")},
    {".tdata", tr_later("first values of each thread's variables")},
    {".tbss", tr_later("each thread's variables that start as zero")},
    {".symtab", tr_later("symbols, for the linker and debugger")},
    {".dynsym", tr_later("symbols, for the dynamic loader")},
    {".strtab", tr_later("the symbols' names")},
    {".dynstr", tr_later("names, for the dynamic loader")},
    {".shstrtab", tr_later("the sections' names")},
    {".rel", tr_later("relocations: places that need an address")},
    {".plt", tr_later("stubs that jump to shared libraries' functions")},
    {".got", tr_later("addresses that the dynamic loader fills in")},
    {".dynamic", tr_later("the dynamic loader's table of contents")},
    {".interp", tr_later("the path of the dynamic loader")},
    {".init_array", tr_later("functions to call before main")},
    {".fini_array", tr_later("functions to call at exit")},
    {".init", tr_later("code that runs before main")},
    {".fini", tr_later("code that runs at exit")},
    {".eh_frame", tr_later("how to unwind the stack")},
    {".gcc_except", tr_later("where C++ exceptions are caught")},
    {".debug", tr_later("source lines, types and variables, from -g")},
    {".gnu.hash", tr_later("finds a dynamic symbol quickly")},
    {".hash", tr_later("finds a dynamic symbol quickly")},
    {".gnu.version", tr_later("versions of dynamic symbols")},
    {".comment", tr_later("the compiler's version")},
    {".group", tr_later("sections of which the linker keeps one copy")},
    {".note.GNU-stack", tr_later("says that the stack need not be executable")},
    {".note", tr_later("notes for tools")},
});

std::string purpose_of(const std::string& section) {
    for (const Purpose& purpose : purposes) {
        if (section.starts_with(purpose.prefix)) return tr(purpose.text);
    }
    return "";
}

std::string reason_for(const std::string& section) {
    if (section == "COMMON") return tr("no first value, under -fcommon: the linker merges those of one name");
    if (section.starts_with(".tdata")) return tr("thread-local, with a first value");
    if (section.starts_with(".tbss")) return tr("thread-local, and starts as zero");
    if (section.starts_with(".bss")) return tr("starts as zero, so the file need not hold its bytes");
    if (section.starts_with(".rodata")) return tr("const, so its page can be read-only");
    if (section.starts_with(".data.rel.ro")) return tr("const, but the loader must first write an address into it");
    if (section.starts_with(".data.rel")) return tr("starts as an address, which the loader must adjust");
    if (section.starts_with(".data")) return tr("can be written, and its first value is kept in the file");
    return tr("put there by an attribute or by the linker");
}

std::string segment_type(u32 type) {
    constexpr std::array standard = {"NULL", "LOAD", "DYNAMIC", "INTERP", "NOTE", "SHLIB", "PHDR", "TLS"};
    constexpr std::array gnu = {"GNU_EH_FRAME", "GNU_STACK", "GNU_RELRO", "GNU_PROPERTY"};
    if (type < standard.size()) return standard[type];
    return type - PT_GNU_EH_FRAME < gnu.size() ? gnu[type - PT_GNU_EH_FRAME] : format_hex(type);
}

void describe_type(u32 number, u16 machine, ElfRelocation& relocation) {
    relocation.type = std::to_string(number);
    if (machine != EM_X86_64 && machine != EM_386) return;
    const std::string prefix = machine == EM_386 ? "R_386_" : "R_X86_64_";

    // The dynamic loader's types have the same numbers on both machines.
    constexpr auto loader_types = std::to_array<Purpose>({{"COPY", tr_later("a copy of the library's variable")},
                                                          {"GLOB_DAT", "S"},
                                                          {"JUMP_SLOT", "S"},
                                                          {"RELATIVE", "B + A"}});
    if (number - R_X86_64_COPY < loader_types.size()) {
        relocation.type = prefix + std::string(loader_types[number - R_X86_64_COPY].prefix);
        relocation.formula = tr(loader_types[number - R_X86_64_COPY].text);
        return;
    }
    const link::RelocationType& type = link::relocation_type(number, machine == EM_386);
    if (type.name == nullptr) return;
    relocation.type = type.name;
    switch (type.method) {
    case link::Method::Absolute: relocation.formula = "S + A"; break;
    case link::Method::PcRelative: relocation.formula = "S + A - P"; break;
    case link::Method::ThroughPlt: relocation.formula = "L + A - P"; break;
    case link::Method::ThroughGot:
    case link::Method::GotRelaxed: relocation.formula = "G + A - P"; break;
    default: break;
    }
}

class ElfReader {
public:
    ElfReader(const std::string& name, std::string bytes) : file_(std::move(bytes)), elf_(file_.handle()) {
        if (elf_ == nullptr || gelf_getehdr(elf_, &header_) == nullptr) {
            throw Error(tr("{}: it is neither an ELF file nor C or C++ source", printable(name)));
        }
        answer_.file = name;
    }

    ElfAnswer read() {
        read_sections();
        read_segments();
        if (sections_.empty() && header_.e_shoff != 0)
            throw Error(tr("{}: it is cut short or damaged", printable(answer_.file)));
        const bool has_full_table = file_.find_section(".symtab") != nullptr;
        for (size_t i = 0; i < sections_.size(); i++) {
            const u32 type = sections_[i].sh_type;
            if (type == (has_full_table ? SHT_SYMTAB : SHT_DYNSYM)) read_symbols(i);
            if (type == SHT_REL || type == SHT_RELA) read_relocations(i);
            if (type == SHT_DYNAMIC) read_needed(i);
        }
        read_header();
        return answer_;
    }

private:
    Elf_Data* data_of(size_t section) const { return elf_getdata(elf_getscn(elf_, section), nullptr); }

    std::string string_at(size_t table, size_t offset) const {
        const char* text = elf_strptr(elf_, table, offset);
        return text == nullptr ? "" : text;
    }

    std::string section_name(size_t index) const {
        if (index == SHN_UNDEF) return "UNDEF";
        if (index == SHN_COMMON) return "COMMON";
        return index < sections_.size() ? answer_.sections[index - 1].name : "ABS";
    }

    void read_header() {
        answer_.kind = "other";
        if (header_.e_type == ET_REL) answer_.kind = "relocatable";
        if (header_.e_type == ET_EXEC) answer_.kind = "executable";
        if (header_.e_type == ET_DYN) answer_.kind = file_.is_shared_library() ? "shared" : "position-independent";
        answer_.word_bits = 8 * file_.word_size();
        answer_.is_big_endian = header_.e_ident[EI_DATA] == ELFDATA2MSB;
        answer_.machine = tr("machine {}", header_.e_machine);
        if (header_.e_machine == EM_X86_64) answer_.machine = "x86-64";
        if (header_.e_machine == EM_386) answer_.machine = "IA32";
        answer_.entry = format_hex(header_.e_entry);
        if (const ElfFile::Segment* interpreter = file_.find_segment(PT_INTERP)) {
            const std::span<const u8> bytes = file_.bytes_at(interpreter->start);
            answer_.interpreter.assign(bytes.begin(), std::ranges::find(bytes, 0));
        }
    }

    void read_sections() {
        size_t names = 0;
        elf_getshdrstrndx(elf_, &names);
        GElf_Shdr section{};
        while (gelf_getshdr(elf_getscn(elf_, sections_.size()), &section) != nullptr) {
            sections_.push_back(section);
            if (sections_.size() == 1) continue;  // number 0 means "no section"
            const std::string name = string_at(names, section.sh_name);
            const auto has = [&section](u64 flag) { return (section.sh_flags & flag) != 0; };
            answer_.sections.push_back({sections_.size() - 1, name,
                                        has(SHF_ALLOC) ? format_rights(true, has(SHF_WRITE), has(SHF_EXECINSTR)) : "",
                                        format_hex(section.sh_addr), section.sh_offset, section.sh_size,
                                        purpose_of(name)});
        }
        if (sections_.size() == 1) sections_.clear();
    }

    void read_segments() {
        GElf_Phdr segment{};
        for (int i = 0; gelf_getphdr(elf_, i, &segment) != nullptr; i++) {
            const auto has = [&segment](u32 flag) { return (segment.p_flags & flag) != 0; };
            answer_.segments.push_back({segment_type(segment.p_type), format_rights(has(PF_R), has(PF_W), has(PF_X)),
                                        format_hex(segment.p_vaddr), segment.p_offset, segment.p_filesz,
                                        segment.p_memsz});
            for (size_t index = 1; index < sections_.size(); index++) {
                const GElf_Shdr& section = sections_[index];
                if ((section.sh_flags & SHF_ALLOC) != 0 && section.sh_addr - segment.p_vaddr < segment.p_memsz) {
                    answer_.segments.back().sections.push_back(section_name(index));
                }
            }
        }
    }

    std::string name_of(const GElf_Sym& symbol, size_t table) const {
        if (GELF_ST_TYPE(symbol.st_info) == STT_SECTION) return section_name(symbol.st_shndx);
        return demangle(string_at(sections_[table].sh_link, symbol.st_name));
    }

    void read_symbols(size_t table) {
        GElf_Sym symbol{};
        for (int i = 1; gelf_getsym(data_of(table), i, &symbol) != nullptr; i++) {
            const unsigned type = GELF_ST_TYPE(symbol.st_info);
            const unsigned binding = GELF_ST_BIND(symbol.st_info);
            if (type == STT_SECTION || type == STT_FILE) continue;
            ElfSymbol found{name_of(symbol, table),      "other",       "global", section_name(symbol.st_shndx),
                            format_hex(symbol.st_value), symbol.st_size};
            if (type == STT_FUNC || type == STT_GNU_IFUNC) found.kind = "function";
            if (type == STT_OBJECT || type == STT_TLS || type == STT_COMMON) found.kind = "variable";
            if (binding == STB_LOCAL) found.binding = "local";
            if (binding == STB_WEAK) found.binding = "weak";
            if (found.kind == "variable" && symbol.st_shndx != SHN_UNDEF && found.size > 0)
                found.reason = reason_for(found.section);
            answer_.symbols.push_back(found);
        }
    }

    // Without an addend of its own, a relocation finds one in the bytes that it patches.
    std::optional<GElf_Rela> relocation_at(size_t table, int index) const {
        GElf_Rela full{};
        GElf_Rel plain{};
        if (sections_[table].sh_type == SHT_RELA) {
            return gelf_getrela(data_of(table), index, &full) != nullptr ? std::optional(full) : std::nullopt;
        }
        if (gelf_getrel(data_of(table), index, &plain) == nullptr) return std::nullopt;
        std::span<const u8> bytes = file_.bytes_at(LinkAddr(plain.r_offset));
        const Elf_Data* patched = header_.e_type == ET_REL ? data_of(sections_[table].sh_info) : nullptr;
        if (patched != nullptr && patched->d_buf != nullptr && plain.r_offset < patched->d_size) {
            bytes = std::span(static_cast<const u8*>(patched->d_buf), patched->d_size).subspan(plain.r_offset);
        }
        return GElf_Rela{plain.r_offset, plain.r_info, bytes.size() >= sizeof(i32) ? load<i32>(bytes.data()) : 0};
    }

    void read_relocations(size_t table) {
        const GElf_Shdr& section = sections_[table];
        for (int i = 0; const std::optional<GElf_Rela> entry = relocation_at(table, i); i++) {
            ElfRelocation relocation{.offset = format_hex(entry->r_offset), .addend = entry->r_addend};
            if (header_.e_type == ET_REL) {
                relocation.section = section_name(section.sh_info);
            } else if (const ElfFile::Section* patched = file_.section_at(LinkAddr(entry->r_offset))) {
                relocation.section = patched->name;
            }
            GElf_Sym symbol{};
            if (gelf_getsym(data_of(section.sh_link), static_cast<int>(GELF_R_SYM(entry->r_info)), &symbol) !=
                nullptr) {
                relocation.symbol = name_of(symbol, section.sh_link);
            }
            describe_type(GELF_R_TYPE(entry->r_info), header_.e_machine, relocation);
            answer_.relocations.push_back(relocation);
        }
    }

    void read_needed(size_t table) {
        GElf_Dyn entry{};
        for (int i = 0; gelf_getdyn(data_of(table), i, &entry) != nullptr; i++) {
            if (entry.d_tag == DT_NEEDED)
                answer_.needed.push_back(string_at(sections_[table].sh_link, entry.d_un.d_val));
        }
    }

    ElfFile file_;
    Elf* elf_;
    GElf_Ehdr header_{};
    std::vector<GElf_Shdr> sections_;
    ElfAnswer answer_;
};

}  // namespace

ElfAnswer explain_elf(const std::string& path, const Dialect& dialect) {
    std::string bytes = read_file(path, largest_file);
    if (is_source_file(path) || path.ends_with(".s")) {
        const TemporaryFolder folder;
        std::vector<std::string> command = compiler_command(dialect);
        command.insert(command.end(), {"-c", as_operand(path), "-o", folder.path() / "object.o"});
        run_tool(command);
        bytes = read_file(command.back(), largest_file);
    }
    return ElfReader(path, std::move(bytes)).read();
}

}  // namespace cutaway::explain
