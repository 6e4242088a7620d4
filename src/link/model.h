// What a linker works on. Object files hold sections and symbols. Input sections are gathered into output sections,
// and those into the segments that the loader maps.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "link/elf.h"
#include "link/relocate/relocation_types.h"

namespace cutaway::link {

struct InputFile;
struct ObjectFile;
struct OutputSection;
struct Symbol;

struct InputSection {
    enum class Fate : u8 {
        Kept,
        Ignored,    // it only speaks to the linker, as a symbol table does
        Duplicate,  // an earlier file had the same COMDAT group
        Unused,     // removed by --gc-sections
        Merged,     // its contents are found in `merged_into`
    };
    struct Piece {
        u32 offset;
        u32 merged_offset;
    };

    ObjectFile* file = nullptr;  // null for a section that the linker makes
    std::string_view name;
    std::string_view bytes;  // empty for one that holds only zeros, or that the linker fills in later
    std::span<const Relocation> relocations;
    std::vector<Method> methods;  // for each relocation of a section that is loaded
    u64 size = 0;
    u64 flags = 0;
    u32 type = SHT_PROGBITS;
    u32 alignment = 1;
    u32 entry_size = 0;
    Fate fate = Fate::Kept;

    OutputSection* output = nullptr;
    u64 offset = 0;  // within `output`
    InputSection* merged_into = nullptr;
    std::vector<Piece> pieces;

    bool is_kept() const { return fate == Fate::Kept; }
    bool is_discarded() const { return fate != Fate::Kept && fate != Fate::Merged; }
    bool is_loaded() const { return (flags & SHF_ALLOC) != 0; }
    bool is_writable() const { return (flags & SHF_WRITE) != 0; }
    u64 address(u64 position = 0) const;
    u64 file_offset() const;
};

struct OutputSection {
    std::string_view name;
    u32 type = SHT_PROGBITS;
    u64 flags = 0;
    u64 alignment = 1;
    u64 entry_size = 0;
    std::vector<InputSection*> members;
    bool is_relro = false;  // made read-only once the loader has relocated it

    u32 index = 0;
    u64 address = 0;
    u64 file_offset = 0;
    u64 size = 0;

    bool is_loaded() const { return (flags & SHF_ALLOC) != 0; }
    bool is_thread_local() const { return (flags & SHF_TLS) != 0; }
    bool is_zeros() const { return type == SHT_NOBITS; }
    u64 end() const { return address + size; }
};

struct Segment {
    u32 type = PT_LOAD;
    u32 flags = PF_R;
    u64 file_offset = 0;
    u64 address = 0;
    u64 file_size = 0;
    u64 memory_size = 0;
    u64 alignment = 1;
    std::vector<const OutputSection*> sections;
};

struct Symbol {
    enum class Kind : u8 {
        Undefined,
        Defined,  // by an object file: in `section`, or a plain number without one
        Common,   // a tentative definition such as `int x;` under -fcommon; `value` is its alignment
        Shared,   // by a shared library
        Linker,   // by the linker, such as _end; `value` is its address
    };
    static constexpr u32 none = ~u32{0};

    std::string_view name;
    std::string_view version;
    InputFile* file = nullptr;       // where the definition is
    InputFile* wanted_by = nullptr;  // where the first strong reference is, or else the first weak one
    InputSection* section = nullptr;
    u64 value = 0;
    u64 size = 0;

    // Its places in the tables that the linker makes.
    u32 got_slot = none;
    u32 tls_offset_slot = none;
    u32 tls_index_slot = none;
    u32 tls_descriptor_slot = none;
    u32 plt_entry = none;
    u32 dynamic_index = 0;

    Kind kind = Kind::Undefined;
    u8 type = STT_NOTYPE;
    u8 binding = STB_GLOBAL;
    u8 visibility = STV_DEFAULT;

    bool is_required : 1 = false;            // a strong reference asks for it, so archives are searched
    bool is_required_by_object : 1 = false;  // and that reference is not just a shared library's
    bool is_known_to_library : 1 = false;    // a shared library uses it or defines it too
    bool is_known_to_user : 1 = false;       // a file other than the system's uses it or defines it
    bool is_used : 1 = false;                // a relocation in the output refers to it
    bool is_exported : 1 = false;
    bool is_preemptible : 1 = false;  // the loader decides what it refers to
    bool is_copied : 1 = false;       // a library's variable that lives in this program, in `section`
    bool needs_plt : 1 = false;
    bool plt_is_address : 1 = false;  // its PLT entry stands for it wherever its address is taken
    bool is_wrapped : 1 = false;

    bool is_undefined() const { return kind == Kind::Undefined; }
    bool is_defined_here() const { return kind != Kind::Undefined && kind != Kind::Shared; }
    bool is_absolute() const { return kind == Kind::Defined && section == nullptr; }
    bool is_function() const { return type == STT_FUNC || type == STT_GNU_IFUNC; }
    bool is_hidden() const { return visibility == STV_HIDDEN || visibility == STV_INTERNAL; }
    bool is_discarded() const { return section != nullptr && section->is_discarded(); }
    bool names_version() const { return name.find('@') != std::string_view::npos; }
    std::string_view unversioned_name() const { return name.substr(0, name.find('@')); }

    // Where its definition is in the output, or 0 when it is not there.
    u64 address() const;
    // As people write it. A symbol that stands for a section has the section's name.
    std::string display_name() const;
};

struct InputFile {
    enum class Kind : u8 { Object, Archive, Library };

    Kind kind = Kind::Object;
    std::string name;  // a path, or "archive(member)"
    std::string_view bytes;
    bool is_system = false;  // part of the C library or the compiler

    // The name for messages, without the folder of a system file.
    std::string display_name() const;
    // Null for another kind of file.
    const ObjectFile* as_object() const;
};

struct Archive;

struct ObjectFile : InputFile {
    // Sections that are kept or dropped together. Only the first group with a signature is kept.
    struct Group {
        std::string_view signature;
        std::vector<u32> sections;
    };

    bool is_i386 = false;
    std::string_view source;  // the file that it was compiled from
    std::vector<InputSection> sections;
    std::vector<Group> groups;

    std::span<const ElfSymbol> elf_symbols;
    std::string_view symbol_names;
    std::string_view large_section_indexes;
    u32 first_global = 0;
    std::vector<Symbol> locals;
    std::vector<Symbol*> symbols;  // what each of `elf_symbols` resolves to

    const Archive* archive = nullptr;
    const Symbol* pulled_for = nullptr;  // why this member of an archive was chosen
    const InputFile* pulled_by = nullptr;

    std::string_view name_of(const ElfSymbol& symbol) const { return symbol_names.data() + symbol.name; }
    // The index of the section that holds this file's own definition of a symbol, or 0.
    u32 section_index_of(u32 symbol) const;
    // What one of the file's symbols says of itself, if it is not undefined.
    Symbol definition_of(u32 symbol);
    const InputSection* find_section(std::string_view section_name) const;
    bool is_written_in_assembly() const;
};

struct Archive : InputFile {
    struct IndexEntry {
        std::string_view symbol;
        u32 hash;
        u64 member;  // where its header is
    };

    bool is_thin = false;  // its members stay in files of their own
    std::string_view long_names;
    std::vector<IndexEntry> index;
    std::deque<std::string> versioned_names;  // the names in `index` that are not in the file
    std::vector<u64> chosen;                  // in order of position
};

struct SharedLibrary : InputFile {
    struct Entry {
        std::string_view name;
        std::string_view version;
        ElfSymbol elf;
        bool is_old_version = false;
        bool is_read_only = false;
        u64 alignment = 1;
    };
    struct Warning {
        std::string_view symbol;
        std::string_view text;
    };

    std::string soname;
    std::vector<std::string_view> dependencies;
    std::string_view run_path;
    std::vector<Entry> definitions;
    std::vector<Entry> references;
    std::vector<Warning> warnings;
    bool is_needed = false;           // the output will ask the loader for it
    bool is_indirect = false;         // not on the command line; another library depends on it
    bool lends_dependencies = false;  // under --copy-dt-needed-entries, they may satisfy the program's references

    // A plain name finds the default version, and "name@VERSION" that version.
    const Entry* find(std::string_view symbol) const;
};

// A global name in one file's own symbol table.
struct Mention {
    enum class Kind : u8 { Definition, Common, Reference };

    std::string_view name;
    Kind kind;
    bool is_versioned_reference = false;
};

std::vector<Mention> mentions_in(const InputFile& file);

}  // namespace cutaway::link
