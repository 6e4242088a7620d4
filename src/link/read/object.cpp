// Reads a relocatable object file: its sections, their relocations, its symbols and its COMDAT groups.
#include <zlib.h>

#include <bit>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "link/context.h"
#include "link/read/elf_reader.h"
#include "link/read/readers.h"

namespace cutaway::link {
namespace {

constexpr u64 largest_alignment = u64{1} << 30;
constexpr u64 largest_section = u64{1} << 46;

bool goes_into_output(const InputSection& section) {
    switch (section.type) {
    case SHT_PROGBITS:
    case SHT_NOBITS:
    case SHT_NOTE:
    case SHT_INIT_ARRAY:
    case SHT_FINI_ARRAY:
    case SHT_PREINIT_ARRAY: break;
    default: return false;
    }
    if ((section.flags & SHF_EXCLUDE) != 0) return false;
    // A property note promises something of all the code, such as a shadow stack. Without one, nothing is promised.
    if (section.name == ".note.gnu.property" || section.name == ".note.gnu.build-id") return false;
    return section.is_loaded() || !(section.name.starts_with(".gnu") || section.name.starts_with(".note.GNU-"));
}

class ObjectReader {
public:
    ObjectReader(ObjectFile& file, Storage& storage) : file_(file), storage_(storage), elf_(file) {}

    void read() {
        elf_.require(elf_.type() == ET_REL);
        file_.is_i386 = elf_.is_i386();
        file_.sections.reserve(elf_.sections().size());
        for (const Elf64_Shdr& header : elf_.sections()) {
            read_section(header);
        }
        read_symbols();
        for (const Elf64_Shdr& header : elf_.sections()) {
            if (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) read_relocations(header);
            if (header.sh_type == SHT_GROUP) read_group(header);
        }
    }

private:
    void read_section(const Elf64_Shdr& header) {
        InputSection& section = file_.sections.emplace_back();
        section.file = &file_;
        section.name = elf_.name_of(header);
        section.bytes = elf_.contents(header);
        section.size = header.sh_size;
        section.flags = header.sh_flags;
        section.type = header.sh_type == SHT_X86_64_UNWIND ? SHT_PROGBITS : header.sh_type;
        section.entry_size = header.sh_entsize;
        require_alignment(std::max<u64>(header.sh_addralign, 1));
        elf_.require(section.size < largest_section);
        section.alignment = std::max<u64>(header.sh_addralign, 1);
        if (!goes_into_output(section)) {
            section.fate = InputSection::Fate::Ignored;
        } else if ((section.flags & SHF_COMPRESSED) != 0) {
            file_.is_i386 ? decompress<Elf32_Chdr>(section) : decompress<Elf64_Chdr>(section);
        }
    }

    void require_alignment(u64 alignment) const {
        elf_.require(std::has_single_bit(alignment) && alignment <= largest_alignment);
    }

    template <typename Header>
    void decompress(InputSection& section) {
        constexpr u64 best_zlib_ratio = 1032;
        const auto header = elf_.read<Header>(section.bytes, 0);
        if (header.ch_type != ELFCOMPRESS_ZLIB) {
            throw Error(tr("{}: {} is not compressed with zlib. Compile it again with -gz=zlib or without -gz.",
                           file_.display_name(), printable(section.name)));
        }
        const std::string_view packed = section.bytes.substr(sizeof header);
        elf_.require(header.ch_size <= packed.size() * best_zlib_ratio);
        std::string bytes(header.ch_size, '\0');
        uLongf size = bytes.size();
        elf_.require(uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                                reinterpret_cast<const Bytef*>(packed.data()), packed.size()) == Z_OK);
        section.bytes = storage_.keep(std::move(bytes));
        section.size = section.bytes.size();
        section.flags &= ~u64{SHF_COMPRESSED};
        section.alignment = 1;
    }

    void read_symbols() {
        const Elf64_Shdr* table = elf_.find(SHT_SYMTAB);
        if (table == nullptr) return;
        const std::string_view bytes = elf_.contents(*table);
        file_.elf_symbols = records_in<ElfSymbol>(file_.is_i386 ? widen_symbols(bytes) : bytes);
        file_.symbol_names = elf_.string_table(table->sh_link);
        file_.first_global = table->sh_info;
        elf_.require(file_.first_global <= file_.elf_symbols.size());
        if (const Elf64_Shdr* indexes = elf_.find(SHT_SYMTAB_SHNDX)) {
            file_.large_section_indexes = elf_.contents(*indexes);
        }

        file_.locals.reserve(file_.first_global);
        file_.symbols.resize(file_.elf_symbols.size());
        for (u32 i = 0; i < file_.elf_symbols.size(); i++) {
            check_symbol(i);
            if (i < file_.first_global) add_local(i);
        }
    }

    void check_symbol(u32 index) const {
        const ElfSymbol& symbol = file_.elf_symbols[index];
        elf_.require(symbol.name < file_.symbol_names.size());
        elf_.require(symbol.section != SHN_XINDEX || index < file_.large_section_indexes.size() / sizeof(u32));
        elf_.require(file_.section_index_of(index) < file_.sections.size());
        if (symbol.section != SHN_COMMON) return;
        require_alignment(symbol.value);
        elf_.require(symbol.size < largest_section);
        if (file_.name_of(symbol) == "__gnu_lto_slim") {
            throw Error(
                tr("{}: this is an LTO object, which holds no machine code. Compile it again without -flto, "
                   "or add -ffat-lto-objects.",
                   file_.display_name()));
        }
    }

    // Its place in the table makes a symbol local, whatever it says of itself.
    void add_local(u32 index) {
        Symbol& local = file_.locals.emplace_back(file_.definition_of(index));
        local.kind = Symbol::Kind::Defined;
        local.binding = STB_LOCAL;
        file_.symbols[index] = &local;
        if (local.type == STT_FILE && file_.source.empty()) file_.source = local.name;
    }

    std::string_view widen_symbols(std::string_view bytes) {
        std::string wide;
        for (u64 offset = 0; offset < bytes.size(); offset += sizeof(Elf32_Sym)) {
            const auto raw = elf_.read<Elf32_Sym>(bytes, offset);
            append(wide, ElfSymbol{raw.st_name, raw.st_info, raw.st_other, raw.st_shndx, raw.st_value, raw.st_size});
        }
        return storage_.keep(std::move(wide));
    }

    // An i386 relocation has no field for its addend, which waits in the bytes to be patched.
    std::string_view widen_relocations(std::string_view bytes, const InputSection& target) {
        std::string wide;
        for (u64 offset = 0; offset < bytes.size(); offset += sizeof(Elf32_Rel)) {
            const auto raw = elf_.read<Elf32_Rel>(bytes, offset);
            const u32 type = ELF32_R_TYPE(raw.r_info);
            const i64 addend = type == R_386_NONE ? 0 : elf_.read<i32>(target.bytes, raw.r_offset);
            append(wide, Relocation{raw.r_offset, type, ELF32_R_SYM(raw.r_info), addend});
        }
        return storage_.keep(std::move(wide));
    }

    void read_relocations(const Elf64_Shdr& header) {
        elf_.require(header.sh_info < file_.sections.size() && (header.sh_type == SHT_REL) == file_.is_i386);
        InputSection& target = file_.sections[header.sh_info];
        if (!target.is_kept()) return;
        const std::string_view bytes = elf_.contents(header);
        target.relocations = records_in<Relocation>(file_.is_i386 ? widen_relocations(bytes, target) : bytes);
        for (const Relocation& relocation : target.relocations) {
            const RelocationType& type = relocation_type(relocation.type, file_.is_i386);
            if (type.name == nullptr) {
                throw Error(tr("{}: {} has a relocation of type {}, which is not supported. Link it with GNU ld.",
                               file_.display_name(), printable(target.name), u32{relocation.type}));
            }
            elf_.require(relocation.symbol < file_.symbols.size() && relocation.offset <= target.bytes.size() &&
                         type.size <= target.bytes.size() - relocation.offset);
        }
    }

    void read_group(const Elf64_Shdr& header) {
        const std::string_view words = elf_.contents(header);
        if (elf_.read<u32>(words, 0) != GRP_COMDAT) return;
        elf_.require(header.sh_info < file_.elf_symbols.size());
        const ElfSymbol& signature = file_.elf_symbols[header.sh_info];
        ObjectFile::Group& group = file_.groups.emplace_back();
        group.signature = signature.type() == STT_SECTION ? file_.sections[file_.section_index_of(header.sh_info)].name
                                                          : file_.name_of(signature);
        group.sections.reserve(words.size() / sizeof(u32));
        for (u64 offset = sizeof(u32); offset < words.size(); offset += sizeof(u32)) {
            group.sections.push_back(elf_.read<u32>(words, offset));
            elf_.require(group.sections.back() < file_.sections.size());
        }
    }

    ObjectFile& file_;
    Storage& storage_;
    ElfReader elf_;
};

}  // namespace

void read_object(ObjectFile& file, Storage& storage) {
    ObjectReader(file, storage).read();
}

FileFormat identify(const InputFile& file) {
    const std::string_view bytes = file.bytes;
    if (bytes.starts_with("!<arch>\n") || bytes.starts_with("!<thin>\n")) return FileFormat::Archive;
    if (bytes.starts_with("BC\xc0\xde")) {
        throw Error(tr("{}: this is an LTO object, which holds no machine code. Compile it again without -flto.",
                       file.display_name()));
    }
    if (bytes.empty()) throw Error(tr("{}: this file is empty. Build it again.", file.display_name()));
    if (!bytes.starts_with(ELFMAG)) {
        return bytes.find('\0') == std::string_view::npos ? FileFormat::Script : FileFormat::Object;
    }
    const u16 type = bytes.size() < sizeof(Elf32_Ehdr) ? ET_REL : load<Elf32_Ehdr>(bytes.data()).e_type;
    if (type == ET_EXEC) {
        throw Error(
            tr("{}: this is a finished program, not an object file. Compile its source with -c.", file.display_name()));
    }
    return type == ET_DYN ? FileFormat::Library : FileFormat::Object;
}

}  // namespace cutaway::link
