// Symbols that no object file gives a place to: common ones, and those that describe the layout itself.
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "link/passes.h"

namespace cutaway::link {
namespace {

enum class Mark { SectionStart, SectionEnd, ImageStart, CodeEnd, DataEnd, ZerosStart, ImageEnd, ThreadLocalBase };

struct Landmark {
    std::string_view name;
    Mark mark;
    std::string_view section;
};

constexpr Landmark landmarks[] = {
    {"_GLOBAL_OFFSET_TABLE_", Mark::SectionStart, ".got.plt"},
    {"_DYNAMIC", Mark::SectionStart, ".dynamic"},
    {"__GNU_EH_FRAME_HDR", Mark::SectionStart, ".eh_frame_hdr"},
    {"__preinit_array_start", Mark::SectionStart, ".preinit_array"},
    {"__preinit_array_end", Mark::SectionEnd, ".preinit_array"},
    {"__init_array_start", Mark::SectionStart, ".init_array"},
    {"__init_array_end", Mark::SectionEnd, ".init_array"},
    {"__fini_array_start", Mark::SectionStart, ".fini_array"},
    {"__fini_array_end", Mark::SectionEnd, ".fini_array"},
    {"__rela_iplt_start", Mark::SectionStart, ".rela.plt"},
    {"__rela_iplt_end", Mark::SectionEnd, ".rela.plt"},
    {"_TLS_MODULE_BASE_", Mark::ThreadLocalBase},
    {"__ehdr_start", Mark::ImageStart},
    {"__executable_start", Mark::ImageStart},
    {"etext", Mark::CodeEnd},
    {"_etext", Mark::CodeEnd},
    {"__etext", Mark::CodeEnd},
    {"edata", Mark::DataEnd},
    {"_edata", Mark::DataEnd},
    {"__bss_start", Mark::ZerosStart},
    {"end", Mark::ImageEnd},
    {"_end", Mark::ImageEnd},
};

// __start_NAME and __stop_NAME bracket the section NAME.
std::optional<Landmark> landmark_named(std::string_view name) {
    constexpr std::string_view start = "__start_";
    constexpr std::string_view stop = "__stop_";
    if (name.starts_with(start)) return Landmark{name, Mark::SectionStart, name.substr(start.size())};
    if (name.starts_with(stop)) return Landmark{name, Mark::SectionEnd, name.substr(stop.size())};
    const auto found = std::ranges::find(landmarks, name, &Landmark::name);
    return found == std::end(landmarks) ? std::nullopt : std::optional(*found);
}

void provide(Symbol& symbol, u8 visibility) {
    symbol.kind = Symbol::Kind::Linker;
    symbol.file = nullptr;
    symbol.section = nullptr;
    symbol.version = {};
    symbol.type = STT_NOTYPE;
    symbol.binding = STB_GLOBAL;
    symbol.size = 0;
    if (!symbol.is_hidden()) symbol.visibility = visibility;
}

// --defsym NAME=NUMBER or NAME=SYMBOL
void define_from_command_line(Context& context, std::string_view definition) {
    const size_t equals = std::min(definition.find('='), definition.size());
    const std::string value(trim(definition.substr(std::min(equals + 1, definition.size()))));
    Symbol& symbol = context.symbols.intern(trim(definition.substr(0, equals)));
    char* end = nullptr;
    const u64 number = std::strtoull(value.c_str(), &end, 0);
    const Symbol* target = context.symbols.find(value);
    provide(symbol, STV_DEFAULT);
    symbol.kind = Symbol::Kind::Defined;
    if (!value.empty() && *end == '\0') {
        symbol.value = number;
    } else if (target != nullptr && target != &symbol && target->kind == Symbol::Kind::Defined) {
        symbol.section = target->section;
        symbol.value = target->value;
        symbol.type = target->type;
    } else {
        throw Error(tr("--defsym {}: the value must be a number, or a symbol that an object file defines.",
                       printable(definition)));
    }
}

template <typename Predicate>
u64 end_of_last(const Context& context, Predicate counts) {
    u64 end = context.base_address;
    for (const OutputSection* section : context.outputs) {
        if (section->is_loaded() && !section->is_thread_local() && counts(*section)) end = section->end();
    }
    return end;
}

u64 address_of(const Context& context, const Landmark& landmark) {
    const OutputSection* section = context.find_output(landmark.section);
    switch (landmark.mark) {
    case Mark::SectionStart: return section == nullptr ? context.base_address : section->address;
    case Mark::SectionEnd: return section == nullptr ? context.base_address : section->end();
    case Mark::ImageStart: return context.base_address;
    case Mark::CodeEnd: return end_of_last(context, [](auto& found) { return (found.flags & SHF_EXECINSTR) != 0; });
    case Mark::DataEnd:
    case Mark::ZerosStart: return end_of_last(context, [](auto& found) { return !found.is_zeros(); });
    case Mark::ImageEnd: return end_of_last(context, [](auto&) { return true; });
    default: return context.options.shared ? context.tls_start : context.thread_pointer;
    }
}

void choose_entry(Context& context) {
    const std::string name(context.entry_name());
    const Symbol* symbol = context.symbols.find(name);
    char* end = nullptr;
    const u64 number = std::strtoull(name.c_str(), &end, 0);
    if (symbol != nullptr && symbol->is_defined_here()) {
        context.entry = symbol->address();
    } else if (*end == '\0') {
        context.entry = number;
    } else if (!context.options.shared) {
        const OutputSection* text = context.find_output(".text");
        context.entry = text == nullptr ? 0 : text->address;
        context.warn("no-entry", tr("the entry point '{}' is not defined", printable(name)),
                     {tr("The program will start at {}, with its first function.", format_hex(context.entry))},
                     tr("Define it, or name another function with -e."));
    }
}

}  // namespace

void allocate_common_symbols(Context& context) {
    for (Symbol& symbol : context.symbols) {
        if (symbol.kind != Symbol::Kind::Common) continue;
        symbol.section = context.make_section("COMMON", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, symbol.value);
        symbol.section->size = symbol.size;
        symbol.kind = Symbol::Kind::Defined;
        symbol.type = STT_OBJECT;
        symbol.value = 0;
    }
}

void declare_linker_symbols(Context& context) {
    for (const std::string& definition : context.options.definitions) {
        define_from_command_line(context, definition);
    }
    std::set<std::string_view> own_names;  // of sections that a program named itself
    for (const ObjectFile& file : context.objects) {
        for (const InputSection& section : file.sections) {
            if (section.is_kept() && !section.name.starts_with('.')) own_names.insert(section.name);
        }
    }
    for (Symbol& symbol : context.symbols) {
        if (symbol.is_defined_here() || symbol.wanted_by == nullptr) continue;
        const std::optional<Landmark> landmark = landmark_named(symbol.name);
        if (!landmark) continue;
        if (landmark->section.starts_with('.')) {
            // A program that has a .dynamic section finds its IRELATIVE relocations through that.
            if (landmark->section == ".rela.plt" && context.is_dynamic()) continue;
            if (landmark->section == ".dynamic" && !context.is_dynamic()) continue;
            provide(symbol, STV_HIDDEN);
        } else if (landmark->mark == Mark::ThreadLocalBase) {
            provide(symbol, STV_HIDDEN);
            symbol.type = STT_TLS;
        } else if (landmark->section.empty() ? symbol.is_undefined() || symbol.name.starts_with('_')
                                             : own_names.contains(landmark->section)) {
            provide(symbol, STV_PROTECTED);
        }
    }
}

void place_linker_symbols(Context& context) {
    for (Symbol& symbol : context.symbols) {
        if (symbol.kind == Symbol::Kind::Linker) symbol.value = address_of(context, *landmark_named(symbol.name));
    }
    choose_entry(context);
}

}  // namespace cutaway::link
