#include "link/context.h"

namespace cutaway::link {

Symbol& SymbolTable::intern(std::string_view name) {
    Symbol*& symbol = by_name_[name];
    if (symbol == nullptr) symbol = &symbols_.emplace_back(Symbol{.name = name});
    return *symbol;
}

u32 StringTable::add(std::string_view name) {
    const u32 offset = bytes.size();
    bytes += name;
    bytes += '\0';
    return offset;
}

bool Context::has_failed() const {
    return std::ranges::any_of(diagnostics, [&](const Diagnostic& found) {
        return found.severity == Diagnostic::Severity::Error ||
               (found.severity == Diagnostic::Severity::Warning && options.fatal_warnings);
    });
}

InputSection* Context::make_section(std::string_view name, u32 type, u64 flags, u32 alignment, u32 entry_size) {
    return &made_sections.emplace_back(
        InputSection{.name = name, .flags = flags, .type = type, .alignment = alignment, .entry_size = entry_size});
}

void Context::set_contents(InputSection& section, std::string bytes) {
    section.bytes = storage.keep(std::move(bytes));
    section.size = section.bytes.size();
}

OutputSection* Context::find_output(std::string_view name) const {
    const auto found = std::ranges::find(outputs, name, &OutputSection::name);
    return found == outputs.end() ? nullptr : *found;
}

void Context::record(ScanEvent::Kind kind, const InputFile& file, const Symbol* symbol) {
    if (options.wants_explanation()) history.push_back({kind, &file, symbol});
}

void Context::warn(std::string kind, std::string message, std::vector<std::string> details, std::string fix) {
    diagnostics.push_back(
        {Diagnostic::Severity::Warning, std::move(kind), std::move(message), std::move(details), {}, std::move(fix)});
}

void Context::fail(std::string kind, std::string message, std::vector<std::string> details, std::string fix) {
    diagnostics.push_back(
        {Diagnostic::Severity::Error, std::move(kind), std::move(message), std::move(details), {}, std::move(fix)});
}

}  // namespace cutaway::link
