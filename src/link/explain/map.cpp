
#include <map>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "link/passes.h"
#include "program/symbols.h"

namespace cutaway::link {
namespace {

std::string chosen_members(const Context& context) {
    std::string text;
    for (const ObjectFile& file : context.objects) {
        if (file.archive == nullptr) continue;
        text += fmt::format("{}\n{:30}{} ({})\n", printable(file.name), "",
                            file.pulled_by == nullptr ? "" : printable(file.pulled_by->name),
                            file.pulled_for == nullptr ? "--whole-archive" : file.pulled_for->display_name());
    }
    return text;
}

std::string row(std::string_view name, u64 address, u64 size, std::string_view file = {}) {
    return fmt::format("{:15} {:#018x} {:#10x}{}{}\n", printable(name), address, size, file.empty() ? "" : " ",
                       printable(file));
}

std::string discarded_sections(const Context& context) {
    std::string text;
    for (const ObjectFile& file : context.objects) {
        for (const InputSection& section : file.sections) {
            if (section.fate != InputSection::Fate::Unused && section.fate != InputSection::Fate::Duplicate) continue;
            text += row(fmt::format(" {}", section.name), 0, section.size, file.name);
        }
    }
    return text;
}

std::string memory_map(const Context& context) {
    std::map<const InputSection*, std::multimap<u64, const Symbol*>> symbols;
    for (const Symbol& symbol : context.symbols) {
        if (symbol.section != nullptr) symbols[symbol.section].emplace(symbol.address(), &symbol);
    }
    std::string text;
    for (const OutputSection* output : context.outputs) {
        text += "\n" + row(output->name, output->address, output->size);
        for (const InputSection* section : output->members) {
            if (section->size == 0) continue;
            text += row(fmt::format(" {}", section->name), section->address(), section->size,
                        section->file == nullptr ? std::string_view() : section->file->name);
            for (const auto& [address, symbol] : symbols[section]) {
                text += fmt::format("{:15} {:#018x} {:15}{}\n", "", address, "", symbol->display_name());
            }
        }
    }
    return text;
}

}  // namespace

// The headings and columns are those of GNU ld, which other tools read.
std::string render_map(const Context& context) {
    return fmt::format(
        "Archive member included to satisfy reference by file (symbol)\n\n{}\nDiscarded input sections\n\n{}\n"
        "Linker script and memory map\n{}",
        chosen_members(context), discarded_sections(context), memory_map(context));
}

// Each symbol with the files that define it, and then those that use it. As in GNU ld, later files come first.
std::string render_cross_references(const Context& context) {
    std::map<std::string, std::multimap<Mention::Kind, const InputFile*>> table;
    for (const InputFile* file : std::views::reverse(context.taken_files)) {
        for (const Mention& mention : mentions_in(*file)) {
            table[demangle(mention.name)].emplace(mention.kind, file);
        }
    }
    std::string text = fmt::format("\nCross Reference Table\n\n{:49} File\n", "Symbol");
    for (const auto& [symbol, files] : table) {
        std::string name = printable(symbol);
        for (const auto& [kind, file] : files) {
            text += fmt::format("{:49} {}\n", std::exchange(name, ""), printable(file->name));
        }
    }
    return text;
}

}  // namespace cutaway::link
