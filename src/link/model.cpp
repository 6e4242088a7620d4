#include "link/model.h"

#include <algorithm>

#include "base/bits.h"
#include "base/text.h"
#include "program/symbols.h"

namespace cutaway::link {

u64 InputSection::address(u64 position) const {
    if (merged_into == nullptr) return output == nullptr ? 0 : output->address + offset + position;
    if (pieces.empty()) return merged_into->address(position);
    const Piece& piece = *std::prev(std::ranges::upper_bound(pieces, position, {}, &Piece::offset));
    return merged_into->address(piece.merged_offset + (position - piece.offset));
}

u64 InputSection::file_offset() const {
    return output->file_offset + offset;
}

u64 Symbol::address() const {
    if (section != nullptr) return section->address(value);
    return is_defined_here() ? value : 0;
}

std::string Symbol::display_name() const {
    return printable(demangle(type == STT_SECTION && section != nullptr ? section->name : name));
}

std::string InputFile::display_name() const {
    return printable(is_system ? name.substr(name.rfind('/') + 1) : name);
}

const ObjectFile* InputFile::as_object() const {
    return kind == Kind::Object ? static_cast<const ObjectFile*>(this) : nullptr;
}

u32 ObjectFile::section_index_of(u32 symbol) const {
    const u16 index = elf_symbols[symbol].section;
    if (index == SHN_XINDEX) return load<u32>(large_section_indexes.data() + symbol * sizeof(u32));
    return index < SHN_LORESERVE ? index : 0;
}

Symbol ObjectFile::definition_of(u32 symbol) {
    const ElfSymbol& raw = elf_symbols[symbol];
    const u32 section = section_index_of(symbol);
    return {.name = name_of(raw),
            .file = this,
            .section = section == 0 ? nullptr : &sections[section],
            .value = raw.value,
            .size = raw.size,
            .kind = raw.section == SHN_COMMON ? Symbol::Kind::Common : Symbol::Kind::Defined,
            .type = raw.type(),
            .binding = raw.binding()};
}

const InputSection* ObjectFile::find_section(std::string_view section_name) const {
    const auto found = std::ranges::find(sections, section_name, &InputSection::name);
    return found == sections.end() ? nullptr : &*found;
}

// A compiler signs its objects in .comment.
bool ObjectFile::is_written_in_assembly() const {
    if (source.ends_with(".s") || source.ends_with(".S") || source.ends_with(".asm")) return true;
    return source.empty() && find_section(".comment") == nullptr;
}

const SharedLibrary::Entry* SharedLibrary::find(std::string_view symbol) const {
    const size_t at = symbol.find('@');
    const bool names_version = at != std::string_view::npos;
    for (const Entry& entry : definitions) {
        if (entry.name != symbol.substr(0, at)) continue;
        if (names_version ? entry.version == symbol.substr(symbol.rfind('@') + 1) : !entry.is_old_version)
            return &entry;
    }
    return nullptr;
}

std::vector<Mention> mentions_in(const InputFile& file) {
    using Kind = Mention::Kind;
    std::vector<Mention> mentions;
    if (const ObjectFile* object = file.as_object()) {
        for (const ElfSymbol& raw : object->elf_symbols.subspan(object->first_global)) {
            const std::string_view name = object->name_of(raw);
            const Kind defined = raw.section == SHN_COMMON ? Kind::Common : Kind::Definition;
            mentions.push_back({name.substr(0, name.find("@@")), raw.is_undefined() ? Kind::Reference : defined});
        }
    } else if (file.kind == InputFile::Kind::Library) {
        const auto& library = static_cast<const SharedLibrary&>(file);
        for (const SharedLibrary::Entry& entry : library.references) {
            mentions.push_back({entry.name, Kind::Reference, !entry.version.empty()});
        }
        for (const SharedLibrary::Entry& entry : library.definitions) {
            if (!entry.is_old_version) mentions.push_back({entry.name, Kind::Definition});
        }
    }
    return mentions;
}

}  // namespace cutaway::link
