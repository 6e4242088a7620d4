// All that the passes of one link share.
#pragma once

#include <deque>

#include "link/model.h"
#include "link/name_table.h"
#include "link/options.h"
#include "link/read/storage.h"
#include "link/trace.h"
#include "report/diagnostic.h"

namespace cutaway::link {

class SymbolTable {
public:
    Symbol& intern(std::string_view name);
    Symbol* find(std::string_view name) const { return by_name_.find(name); }
    Symbol* find(std::string_view name, u32 hash) const { return by_name_.find(name, hash); }

    // In order of first mention, which keeps the output the same from run to run.
    auto begin() { return symbols_.begin(); }
    auto end() { return symbols_.end(); }
    auto begin() const { return symbols_.begin(); }
    auto end() const { return symbols_.end(); }

private:
    NameTable<Symbol*> by_name_;
    std::deque<Symbol> symbols_;
};

// One step of the scan over the input files, recorded for --explain.
struct ScanEvent {
    enum class Kind { Open, Choose, Want, Define, Satisfy, Drop };
    Kind kind;
    const InputFile* file;
    const Symbol* symbol = nullptr;
};

// Two definitions of one name met, and a rule chose between them.
struct Contest {
    enum class Rule {
        TwoStrong,
        StrongOverWeak,
        StrongOverCommon,
        CommonOverWeak,
        CommonsMerge,
        FirstWeak,
        FirstGroup,
        ObjectOverLibrary,
        FirstLibrary,
    };
    Rule rule;
    const Symbol* symbol;
    const InputFile* winner;
    const InputFile* loser;
    u64 winner_size = 0;
    u64 loser_size = 0;
};

// A place in an input section.
struct Site {
    const InputSection* section = nullptr;
    u64 offset = 0;
};

struct BadReference {
    enum class Problem { Undefined, NotPositionIndependent, Discarded, ThreadLocalMismatch, Overflow };
    Problem problem;
    Site site;
    const Symbol* symbol;
    u32 type;
    i64 value = 0;
    i64 addend = 0;
};

// Work that is left to the loader.
struct DynamicRelocation {
    u32 type;
    Site site;
    const Symbol* symbol;  // named to the loader if preemptible; otherwise its value goes into the addend
    i64 addend = 0;
};

// A word of the GOT whose value is known when linking.
struct GotConstant {
    u32 slot;
    Method method;
    const Symbol* symbol;
};

// A record of .eh_frame: a CIE, with what several functions share, or an FDE, with how to unwind one function.
struct UnwindRecord {
    u64 offset = 0;
    u64 size = 0;
    std::span<const Relocation> relocations;
    bool is_fde = false;
    size_t cie = 0;                          // an FDE's CIE, among the same section's records
    const InputSection* function = nullptr;  // the code that an FDE describes
};

struct UnwindSection {
    InputSection* section;
    std::vector<UnwindRecord> records;
};

struct UnwindIndexEntry {
    Site fde;
    const Symbol* function;
    i64 addend;
};

// The sections that the linker makes. One that is not needed stays null.
struct LinkerSections {
    InputSection* interpreter = nullptr;
    InputSection* build_id = nullptr;
    InputSection* got = nullptr;
    InputSection* got_plt = nullptr;
    InputSection* plt = nullptr;
    InputSection* rela_dyn = nullptr;
    InputSection* rela_plt = nullptr;
    InputSection* dynamic = nullptr;
    InputSection* dynsym = nullptr;
    InputSection* dynstr = nullptr;
    InputSection* eh_frame_header = nullptr;
    InputSection* symtab = nullptr;
    InputSection* strtab = nullptr;
    InputSection* shstrtab = nullptr;
};

// Names, each ended by a zero byte, and known by their offsets.
struct StringTable {
    std::string bytes = std::string(1, '\0');

    u32 add(std::string_view name);
};

struct NamedSymbol {
    const Symbol* symbol;
    u32 name;
};

struct Context {
    Context(LinkOptions link_options, TraceStreams streams)
        : options(std::move(link_options)), trace(options, streams) {}

    LinkOptions options;
    Trace trace;
    Storage storage;
    std::vector<Diagnostic> diagnostics;

    // Reading and resolving
    std::deque<ObjectFile> objects;
    std::deque<Archive> archives;
    std::deque<SharedLibrary> libraries;
    std::vector<SharedLibrary*> needed_libraries;  // in the order that the loader will search them
    std::vector<SharedLibrary*> loaded_libraries;  // those, and what they depend on
    std::vector<const InputFile*> taken_files;     // the objects and the needed libraries, as the scan took them
    SymbolTable symbols;
    std::vector<Symbol*> versioned_references;  // those that name a version, as "memcpy@GLIBC_2.2.5" does
    std::vector<ScanEvent> history;
    std::vector<Contest> contests;
    std::vector<std::string_view> defined_versions;
    std::vector<UnwindSection> unwind_sections;

    // What the relocations need
    std::vector<BadReference> bad_references;
    std::vector<GotConstant> got_constants;
    std::vector<Symbol*> plt_symbols;
    std::vector<DynamicRelocation> dynamic_relocations;
    u32 tls_module_slot = Symbol::none;
    bool has_text_relocations = false;
    bool uses_static_tls = false;
    bool uses_got_address = false;

    // The output
    std::deque<InputSection> made_sections;
    LinkerSections made;
    std::vector<UnwindIndexEntry> unwind_index;
    std::vector<NamedSymbol> dynamic_symbols;
    std::vector<Elf64_Dyn> dynamic_entries;  // those of .dynamic that do not depend on the layout
    std::vector<NamedSymbol> listed_symbols;
    u32 first_listed_global = 0;
    std::deque<OutputSection> output_storage;
    std::vector<OutputSection*> outputs;  // in order of address
    std::vector<u32> output_names;
    std::vector<Segment> segments;
    u64 base_address = 0;
    u64 tls_start = 0;
    u64 thread_pointer = 0;  // where %fs:0 would point if the TLS segment itself were a thread's copy
    u64 section_headers_offset = 0;
    u64 entry = 0;
    std::span<char> image;

    bool uses_libraries() const { return !needed_libraries.empty(); }
    bool is_dynamic() const { return options.is_position_independent() || uses_libraries(); }
    bool has_loader() const { return options.shared || (is_dynamic() && !options.interpreter.empty()); }
    bool has_failed() const;
    std::string_view entry_name() const { return options.entry.empty() ? std::string_view("_start") : options.entry; }

    InputSection* make_section(std::string_view name, u32 type, u64 flags, u32 alignment, u32 entry_size = 0);
    void set_contents(InputSection& section, std::string bytes);
    OutputSection* find_output(std::string_view name) const;
    char* bytes_of(const InputSection& section) const { return image.data() + section.file_offset(); }

    void record(ScanEvent::Kind kind, const InputFile& file, const Symbol* symbol = nullptr);
    void warn(std::string kind, std::string message, std::vector<std::string> details = {}, std::string fix = {});
    void fail(std::string kind, std::string message, std::vector<std::string> details = {}, std::string fix = {});
};

template <typename Record>
void append(std::string& bytes, const Record& record) {
    bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

}  // namespace cutaway::link
