// A definition is strong (a function, or a variable with a value), common (`int x;` under -fcommon), weak, or in a
// shared library. They outrank one another in that order. Two strong ones are an error, two common ones merge, and
// among other equals the first wins.
#include "link/resolve/resolve.h"

namespace cutaway::link {
namespace {

using Rule = Contest::Rule;
using Event = ScanEvent::Kind;

enum class Strength { None, Library, Weak, Common, Strong };

Strength strength_of(const Symbol& symbol) {
    switch (symbol.kind) {
    case Symbol::Kind::Undefined: return Strength::None;
    case Symbol::Kind::Shared: return Strength::Library;
    case Symbol::Kind::Common: return Strength::Common;
    default: return symbol.binding == STB_GLOBAL ? Strength::Strong : Strength::Weak;
    }
}

Rule rule_between(Strength winner, Strength loser) {
    switch (loser) {
    case Strength::Strong: return Rule::TwoStrong;
    case Strength::Common: return winner == Strength::Strong ? Rule::StrongOverCommon : Rule::CommonsMerge;
    case Strength::Weak:
        if (winner == Strength::Weak) return Rule::FirstWeak;
        return winner == Strength::Strong ? Rule::StrongOverWeak : Rule::CommonOverWeak;
    default: return winner == Strength::Library ? Rule::FirstLibrary : Rule::ObjectOverLibrary;
    }
}

void adopt(Symbol& symbol, const Symbol& definition) {
    symbol.kind = definition.kind;
    symbol.file = definition.file;
    symbol.section = definition.section;
    symbol.value = definition.value;
    symbol.size = definition.size;
    symbol.type = definition.type;
    symbol.binding = definition.binding;
    symbol.version = definition.version;
}

void define(Context& context, Symbol& symbol, const Symbol& offered) {
    if (symbol.is_undefined()) {
        context.record(symbol.is_required ? Event::Satisfy : Event::Define, *offered.file, &symbol);
        adopt(symbol, offered);
        return;
    }
    const bool both_common = symbol.kind == Symbol::Kind::Common && offered.kind == Symbol::Kind::Common;
    const bool offer_wins = both_common ? offered.size > symbol.size : strength_of(offered) > strength_of(symbol);
    const Symbol& winner = offer_wins ? offered : symbol;
    const Symbol& loser = offer_wins ? symbol : offered;
    const bool same_number = winner.is_absolute() && loser.is_absolute() && winner.value == loser.value;
    if (!same_number) {
        context.contests.push_back({rule_between(strength_of(winner), strength_of(loser)), &symbol, winner.file,
                                    loser.file, winner.size, loser.size});
    }
    const u64 common_alignment = std::max(symbol.value, offered.value);
    if (offer_wins) adopt(symbol, offered);
    if (both_common) symbol.value = common_alignment;
}

void refer(Context& context, Symbol& symbol, InputFile& file, bool is_weak) {
    if (symbol.wanted_by == nullptr) symbol.wanted_by = &file;
    if (is_weak) return;
    if (!symbol.is_required) {
        symbol.wanted_by = &file;
        if (symbol.is_undefined()) context.record(Event::Want, file, &symbol);
    }
    symbol.is_required = true;
    if (file.kind == InputFile::Kind::Object) symbol.is_required_by_object = true;
}

// Under --wrap X, a reference to X means __wrap_X, and one to __real_X means X.
Symbol& referenced_symbol(Context& context, std::string_view name) {
    constexpr std::string_view real = "__real_";
    if (name.starts_with(real)) {
        Symbol* original = context.symbols.find(name.substr(real.size()));
        if (original != nullptr && original->is_wrapped) return *original;
    }
    Symbol& symbol = context.symbols.intern(name);
    return symbol.is_wrapped ? context.symbols.intern(context.storage.keep("__wrap_" + std::string(name))) : symbol;
}

Symbol& add_definition(Context& context, ObjectFile& file, u32 index) {
    Symbol offered = file.definition_of(index);
    // "name@@VERSION" is what a plain "name" means. "name@VERSION" is an older one, and a symbol of its own.
    if (const size_t at = offered.name.find('@'); at != std::string_view::npos) {
        offered.version = offered.name.substr(offered.name.rfind('@') + 1);
        if (offered.name.substr(at).starts_with("@@")) offered.name = offered.name.substr(0, at);
    }
    Symbol& symbol = context.symbols.intern(offered.name);
    if (offered.section == nullptr || offered.section->fate != InputSection::Fate::Duplicate) {
        define(context, symbol, offered);
    } else if (symbol.is_undefined()) {
        refer(context, symbol, file, false);
    } else if (context.options.wants_explanation()) {
        context.contests.push_back({Rule::FirstGroup, &symbol, symbol.file, &file});
    }
    return symbol;
}

Symbol offer_of(SharedLibrary& library, const SharedLibrary::Entry& entry) {
    return {
        .version = entry.version,
        .file = &library,
        .value = entry.elf.value,
        .size = entry.elf.size,
        .kind = Symbol::Kind::Shared,
        .type = entry.elf.type(),
        .binding = entry.elf.binding(),
    };
}

// A .symver directive asks for one version by name. An object's default version, or any of a library's, can give it.
void bind_versioned_references(Context& context) {
    for (Symbol* symbol : context.versioned_references) {
        if (!symbol->is_undefined()) continue;
        const Symbol* plain = context.symbols.find(symbol->unversioned_name());
        const std::string_view version = symbol->name.substr(symbol->name.rfind('@') + 1);
        if (plain != nullptr && plain->is_defined_here() && plain->version == version) {
            define(context, *symbol, *plain);
            symbol->visibility = STV_HIDDEN;  // the plain name is the one to export
        }
        for (SharedLibrary* library : context.needed_libraries) {
            const SharedLibrary::Entry* entry = symbol->is_undefined() ? library->find(symbol->name) : nullptr;
            if (entry != nullptr) define(context, *symbol, offer_of(*library, *entry));
        }
    }
}

}  // namespace

void add_object_symbols(Context& context, ObjectFile& file) {
    context.taken_files.push_back(&file);
    for (u32 i = file.first_global; i < file.elf_symbols.size(); i++) {
        const ElfSymbol& raw = file.elf_symbols[i];
        Symbol& symbol =
            raw.is_undefined() ? referenced_symbol(context, file.name_of(raw)) : add_definition(context, file, i);
        file.symbols[i] = &symbol;
        if (!file.is_system) symbol.is_known_to_user = true;

        // The narrowest visibility that any file asks for holds, and no library can supply a hidden symbol.
        if (raw.visibility() != STV_DEFAULT && !symbol.is_hidden()) symbol.visibility = raw.visibility();
        if (symbol.is_hidden() && symbol.kind == Symbol::Kind::Shared) adopt(symbol, Symbol{});

        if (!raw.is_undefined()) continue;
        if (symbol.wanted_by == nullptr && symbol.names_version()) context.versioned_references.push_back(&symbol);
        if (symbol.is_undefined() && raw.type() == STT_TLS) symbol.type = STT_TLS;
        refer(context, symbol, file, raw.binding() == STB_WEAK);
    }
    bind_versioned_references(context);
}

// Under --as-needed a library counts only if it defines something that is undefined at this moment. Another
// library's reference is enough, unless the loader will bring this one along anyway.
bool satisfies_a_reference(const Context& context, const SharedLibrary& library) {
    for (const Symbol* symbol : context.versioned_references) {
        if (symbol->is_undefined() && symbol->is_required && library.find(symbol->name) != nullptr) return true;
    }
    const bool comes_anyway = std::ranges::any_of(context.needed_libraries, [&](const SharedLibrary* other) {
        return std::ranges::count(other->dependencies, library.soname) > 0;
    });
    return std::ranges::any_of(library.definitions, [&](const SharedLibrary::Entry& entry) {
        const Symbol* symbol = entry.is_old_version ? nullptr : context.symbols.find(entry.name);
        if (symbol == nullptr || !symbol->is_undefined() || symbol->is_hidden()) return false;
        return symbol->is_required_by_object || (symbol->is_required && !comes_anyway);
    });
}

void take_library(Context& context, SharedLibrary& library) {
    library.is_needed = true;
    context.needed_libraries.push_back(&library);
    context.taken_files.push_back(&library);
    for (const SharedLibrary::Entry& entry : library.definitions) {
        if (entry.is_old_version) continue;
        Symbol& symbol = context.symbols.intern(entry.name);
        symbol.is_known_to_library = true;
        if (!symbol.is_hidden()) define(context, symbol, offer_of(library, entry));
    }
    for (const SharedLibrary::Entry& entry : library.references) {
        Symbol& symbol = context.symbols.intern(entry.name);
        symbol.is_known_to_library = true;
        // A reference with a version has been promised to another library, so it draws nothing from an archive.
        if (entry.version.empty()) refer(context, symbol, library, entry.elf.binding() == STB_WEAK);
    }
    bind_versioned_references(context);
}

}  // namespace cutaway::link
