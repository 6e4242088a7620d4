#include "link/diagnose/object_dwarf.h"

#include <dwarf.h>
#include <gelf.h>

#include <cstring>

#include "base/messages.h"
#include "base/text.h"
#include "program/binary.h"
#include "program/dwarf_entries.h"
#include "program/symbols.h"

namespace cutaway::link {
namespace {

constexpr int deepest_scope = 64;

std::string relative_to_unit(std::string_view path, Dwarf_Die unit) {
    const std::string folder = std::string(text_of(unit, DW_AT_comp_dir)) + '/';
    if (path.starts_with(folder)) path.remove_prefix(folder.size());
    if (path.starts_with("./")) path.remove_prefix(2);
    return printable(path);
}

std::vector<Dwarf_Die> units_of(Dwarf* dwarf) {
    std::vector<Dwarf_Die> units;
    Dwarf_Die die;
    for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
        if (dwarf_tag(&die) == DW_TAG_compile_unit) units.push_back(die);
    }
    return units;
}

}  // namespace

ObjectDwarf::ObjectDwarf(const InputFile& file) {
    const ObjectFile* object = file.as_object();
    if (file.kind == InputFile::Kind::Archive || file.is_system) return;
    if (object != nullptr && object->find_section(".debug_info") == nullptr) return;
    bytes_ = file.bytes;
    elf_version(EV_CURRENT);
    elf_ = elf_memory(bytes_.data(), bytes_.size());
    if (object != nullptr) link_alone(*object);
    dwarf_ = dwarf_begin_elf(elf_, DWARF_C_READ, nullptr);
}

// In an object file every address and offset in DWARF is still 0, with a relocation beside it. So this does a small
// link of its own, in which the loaded sections simply follow one another.
void ObjectDwarf::link_alone(const ObjectFile& file) {
    u64 next = page_size;
    for (const InputSection& section : file.sections) {
        addresses_.push_back(section.is_loaded() ? next : 0);
        if (section.is_loaded()) next += section.size + 1;
    }
    for (const InputSection& section : file.sections) {
        if (section.name.starts_with(".debug_")) relocate(section);
    }
}

ObjectDwarf::~ObjectDwarf() {
    dwarf_end(dwarf_);
    elf_end(elf_);
}

void ObjectDwarf::relocate(const InputSection& section) {
    const ObjectFile& file = *section.file;
    Elf_Scn* handle = elf_getscn(elf_, &section - file.sections.data());
    elf_compress(handle, 0, 0);  // decompresses it, if it is compressed
    const Elf_Data* data = elf_getdata(handle, nullptr);
    if (data == nullptr || data->d_buf == nullptr || data->d_size != section.bytes.size()) return;
    for (const Relocation& relocation : section.relocations) {
        const u64 value = addresses_[file.section_index_of(relocation.symbol)] +
                          file.elf_symbols[relocation.symbol].value + relocation.addend;
        std::memcpy(static_cast<char*>(data->d_buf) + relocation.offset, &value,
                    relocation_type(relocation.type, file.is_i386).size);
    }
}

std::optional<SourceLine> ObjectDwarf::line_of(const Site& site) {
    for (Dwarf_Die unit : units_of(dwarf_)) {
        Dwarf_Line* line =
            dwarf_getsrc_die(&unit, addresses_[site.section - site.section->file->sections.data()] + site.offset);
        const char* path = dwarf_linesrc(line, nullptr, nullptr);
        int number = 0;
        if (path != nullptr && dwarf_lineno(line, &number) == 0)
            return SourceLine{relative_to_unit(path, unit), number};
    }
    return std::nullopt;
}

// dwarf_decl_file() takes file 0 to mean none, though in DWARF 5 it is the main source, and clang uses it so.
std::optional<SourceLine> ObjectDwarf::line_of(Dwarf_Die die) {
    const std::optional<u64> file = constant_of(die, DW_AT_decl_file);
    const std::optional<u64> line = constant_of(die, DW_AT_decl_line);
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (!file || !line || dwarf_diecu(&die, &unit, nullptr, nullptr) == nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
        return std::nullopt;
    }
    const char* path = dwarf_filesrc(files, *file, nullptr, nullptr);
    if (path == nullptr) return std::nullopt;
    return SourceLine{relative_to_unit(path, unit), static_cast<int>(*line)};
}

void ObjectDwarf::collect(Dwarf_Die parent, int depth) {
    if (depth > deepest_scope) return;
    for_each_child(parent, [&](Dwarf_Die die) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable || tag == DW_TAG_subprogram) collect_one(die);
        // C lets a block declare what is outside it. The insides of the C++ library are large, and not in doubt.
        const bool is_block = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
        if (is_block || (tag == DW_TAG_namespace && text_of(die, DW_AT_name) != "std")) collect(die, depth + 1);
    });
}

void ObjectDwarf::collect_one(Dwarf_Die die) {
    if (dwarf_hasattr(&die, DW_AT_abstract_origin) != 0) return;  // an instance; its origin has the whole story
    const std::string_view name = text_of(die, DW_AT_name);
    if (name.empty() || name.starts_with("__builtin_")) return;
    const bool is_external = flag_of(die, DW_AT_external);
    const bool is_definition = dwarf_hasattr(&die, DW_AT_declaration) == 0;
    const std::string_view linker_name = text_of(die, DW_AT_linkage_name);
    auto& known = is_external ? declarations_[linker_name.empty() ? name : linker_name] : statics_[name];
    if (!known || (is_definition && !known->is_definition)) known = {die, is_definition};
}

void ObjectDwarf::index_declarations() {
    if (is_indexed_) return;
    is_indexed_ = true;
    for (Dwarf_Die unit : units_of(dwarf_)) {
        // The assembler describes its functions too, but knows nothing of their types.
        if (dwarf_srclang(&unit) != DW_LANG_Mips_Assembler) collect(unit, 0);
    }
}

std::optional<ObjectDwarf::Declaration> ObjectDwarf::find(std::string_view linker_name) {
    index_declarations();
    return declarations_.find(linker_name);
}

std::optional<ObjectDwarf::Declaration> ObjectDwarf::find_static(std::string_view name) {
    index_declarations();
    return statics_.find(name);
}

std::string ObjectDwarf::source_path() {
    const std::vector<Dwarf_Die> units = units_of(dwarf_);
    if (units.empty()) return {};
    return std::filesystem::path(text_of(units[0], DW_AT_comp_dir)) / text_of(units[0], DW_AT_name);
}

std::vector<std::string> ObjectDwarf::source_folders() {
    std::vector<std::string> folders;
    for (Dwarf_Die unit : units_of(dwarf_)) {
        Dwarf_Files* files = nullptr;
        const char* const* names = nullptr;
        size_t count = 0;
        if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0 || dwarf_getsrcdirs(files, &names, &count) != 0) continue;
        for (const char* name : std::span(names, count)) {
            if (name == nullptr || is_system_path(name)) continue;
            folders.push_back(std::filesystem::path(text_of(unit, DW_AT_comp_dir)) / name);
        }
    }
    return folders;
}

std::string Places::describe(const InputFile& file, const std::optional<SourceLine>& line) {
    const bool is_object = file.kind == InputFile::Kind::Object;
    const std::string source = is_object ? printable(static_cast<const ObjectFile&>(file).source) : "";
    if (line && !source.empty() && !line->file.ends_with(source)) {
        return tr("{}:{} (through {}, {})", line->file, line->line, source, file.display_name());
    }
    if (line) return fmt::format("{}:{} ({})", line->file, line->line, file.display_name());
    return source.empty() || file.is_system ? file.display_name() : fmt::format("{} ({})", source, file.display_name());
}

std::optional<SourceLine> Places::line_of_definition(const InputFile& file, std::string_view linker_name) {
    ObjectDwarf& dwarf = dwarf_of(file);
    auto found = dwarf.find(linker_name);
    if (!found) found = dwarf.find_static(linker_name);
    return found ? dwarf.line_of(found->die) : std::nullopt;
}

std::string Places::of_definition(const InputFile& file, std::string_view linker_name) {
    return describe(file, line_of_definition(file, linker_name));
}

std::string Places::of_use(const Site& site) {
    const ObjectFile& file = *site.section->file;
    const auto owner = owners.find(site);
    std::optional<SourceLine> line = dwarf_of(file).line_of(site);
    if (!line && owner) line = line_of_definition(file, owner->name);
    return tr("{}, in {}", describe(file, line), printable(owner ? demangle(owner->name) : site.section->name));
}

}  // namespace cutaway::link
