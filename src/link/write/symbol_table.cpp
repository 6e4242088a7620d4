// .symtab names things for debuggers and for nm. A program runs as well without it, which is what -s leaves.

#include "base/bits.h"
#include "base/files.h"
#include "base/text.h"
#include "link/passes.h"
#include "link/relocate/got_plt.h"

namespace cutaway::link {
namespace {

bool is_local_in_output(const Symbol& symbol) {
    return symbol.binding == STB_LOCAL || (symbol.is_hidden() && symbol.is_defined_here());
}

bool is_listed(const Symbol& symbol) {
    if (symbol.name.empty() || symbol.name.starts_with(".L") || symbol.is_discarded()) return false;
    return symbol.is_defined_here() || symbol.is_used || symbol.is_copied;
}

u16 section_index(const Context& context, const Symbol& symbol) {
    if (symbol.section != nullptr) {
        const InputSection& section =
            symbol.section->merged_into != nullptr ? *symbol.section->merged_into : *symbol.section;
        return section.output == nullptr ? SHN_ABS : section.output->index;
    }
    if (symbol.kind != Symbol::Kind::Linker) return symbol.is_absolute() ? SHN_ABS : SHN_UNDEF;
    u16 index = 1;
    for (const OutputSection* section : context.outputs) {
        if (section->is_loaded() && !section->is_thread_local() && section->address <= symbol.value) {
            index = section->index;
        }
    }
    return index;
}

ElfSymbol encode(const Context& context, const NamedSymbol& entry) {
    const Symbol& symbol = *entry.symbol;
    const bool is_import = !symbol.is_defined_here() && !symbol.is_copied;
    u8 binding = is_local_in_output(symbol) ? STB_LOCAL : symbol.binding;
    if (is_import) binding = symbol.is_required_by_object ? STB_GLOBAL : STB_WEAK;
    const u8 type = is_import && symbol.is_function() ? STT_FUNC : symbol.type;
    return {
        .name = entry.name,
        .info = static_cast<u8>(ELF64_ST_INFO(binding, type)),
        .other = symbol.visibility,
        .section = section_index(context, symbol),
        .value = symbol.address() - (type == STT_TLS && !is_import ? context.tls_start : 0),
        .size = is_import ? 0 : symbol.size,
    };
}

// If the output takes a function's PLT entry for its address, then so must every library, or pointers to the
// function would not compare equal.
ElfSymbol encode_for_loader(const Context& context, const NamedSymbol& entry) {
    ElfSymbol encoded = encode(context, entry);
    if (entry.symbol->plt_is_address) {
        encoded.value = value_of(context, Term::PltEntry, *entry.symbol);
        encoded.info = ELF64_ST_INFO(encoded.binding(), STT_FUNC);
    }
    return encoded;
}

Elf32_Sym narrow(const ElfSymbol& wide) {
    return {wide.name, static_cast<u32>(wide.value), static_cast<u32>(wide.size), wide.info, wide.other, wide.section};
}

}  // namespace

void make_symbol_table(Context& context) {
    const std::string& list = context.options.retained_symbols;
    if (context.options.strip_all && list.empty()) return;
    NameTable<bool> is_retained;
    for (const std::string_view line : split_lines(list.empty() ? "" : context.storage.map(list))) {
        is_retained[trim(line)] = true;
    }
    StringTable names;
    const auto add = [&](const Symbol& symbol) {
        if (!is_listed(symbol)) return;
        if (!list.empty() && symbol.is_defined_here() && !is_retained.find(symbol.name)) return;
        const bool shows_version = symbol.kind == Symbol::Kind::Shared && !symbol.version.empty();
        const u32 name = shows_version ? names.add(fmt::format("{}@{}", symbol.unversioned_name(), symbol.version))
                                       : names.add(symbol.name);
        context.listed_symbols.push_back({&symbol, name});
    };
    // Local symbols must come first. Those of each file follow the symbol that names its source.
    for (const Symbol& symbol : context.symbols) {
        if (is_local_in_output(symbol)) add(symbol);
    }
    for (const ObjectFile& file : context.objects) {
        std::ranges::for_each(file.locals, add);
    }
    context.first_listed_global = 1 + context.listed_symbols.size();
    for (const Symbol& symbol : context.symbols) {
        if (!is_local_in_output(symbol)) add(symbol);
    }

    const u32 entry_size = context.options.i386 ? sizeof(Elf32_Sym) : sizeof(ElfSymbol);
    context.made.symtab = context.make_section(".symtab", SHT_SYMTAB, 0, sizeof(u64), entry_size);
    context.made.symtab->size = (1 + context.listed_symbols.size()) * entry_size;
    context.made.strtab = context.make_section(".strtab", SHT_STRTAB, 0, 1);
    context.set_contents(*context.made.strtab, std::move(names.bytes));
}

void write_symbol_tables(Context& context) {
    for (const NamedSymbol& entry : context.dynamic_symbols) {
        store(context.bytes_of(*context.made.dynsym) + entry.symbol->dynamic_index * sizeof(ElfSymbol),
              encode_for_loader(context, entry));
    }
    const InputSection* table = context.made.symtab;
    for (size_t i = 0; i < context.listed_symbols.size(); i++) {
        char* place = context.bytes_of(*table) + (1 + i) * table->entry_size;
        const ElfSymbol symbol = encode(context, context.listed_symbols[i]);
        context.options.i386 ? store(place, narrow(symbol)) : store(place, symbol);
    }
}

}  // namespace cutaway::link
