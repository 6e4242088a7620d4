// Turns what the passes found wrong into messages that give the place, the cause and the fix.
#include <map>
#include <set>

#include "base/messages.h"
#include "base/text.h"
#include "link/diagnose/causes.h"
#include "link/link.h"
#include "link/passes.h"
#include "link/read/readers.h"

namespace cutaway::link {
namespace {

using Problem = BadReference::Problem;
using References = std::vector<const BadReference*>;

// Groups items by a key, in order of first appearance.
template <typename Item, typename KeyOf>
std::vector<std::vector<const Item*>> group_by(const std::vector<Item>& items, KeyOf key_of) {
    std::vector<std::vector<const Item*>> groups;
    std::map<decltype(key_of(items[0])), size_t> indexes;
    for (const Item& item : items) {
        const auto [entry, is_new] = indexes.try_emplace(key_of(item), groups.size());
        if (is_new) groups.emplace_back();
        groups[entry->second].push_back(&item);
    }
    return groups;
}

// The first few uses in each file.
std::vector<std::string> describe_uses(const References& references, Places& places) {
    constexpr size_t most_per_file = 3;
    std::vector<std::string> lines;
    std::map<const ObjectFile*, size_t> counts;
    size_t left_out = 0;
    for (const BadReference* reference : references) {
        if (++counts[reference->site.section->file] > most_per_file) {
            left_out++;
            continue;
        }
        std::string line = tr("used at {}", places.of_use(reference->site));
        if (lines.empty() || lines.back() != line) lines.push_back(std::move(line));
    }
    if (left_out > 0) lines.push_back(tr_plural("and in {} more place", "and in {} more places", left_out, left_out));
    return lines;
}

// A static variable is referred to as an offset in its section, but people know it by name.
std::string name_of_target(const BadReference& reference, Places& places) {
    const Symbol& symbol = *reference.symbol;
    if (symbol.type != STT_SECTION || symbol.section == nullptr) return symbol.display_name();
    const bool from_pc = relocation_type(reference.type, false).method == Method::PcRelative;
    const auto owner = places.owners.find({symbol.section, static_cast<u64>(reference.addend + (from_pc ? 4 : 0))});
    return owner ? Symbol{.name = owner->name}.display_name() : symbol.display_name();
}

void describe_not_position_independent(const Context& context, const References& references, Places& places,
                                       Diagnostic& diagnostic) {
    const std::string file = Places::describe(*references[0]->site.section->file);
    const bool shared = context.options.shared;
    diagnostic.kind = "not-position-independent";
    diagnostic.headline = shared ? tr("{} is not position-independent, so it cannot go into a shared library", file)
                                 : tr("{} is not position-independent, so it cannot go into a PIE", file);
    std::set<std::string> names;
    for (const BadReference* reference : references) {
        const std::string name = name_of_target(*reference, places);
        if (!names.insert(name).second) continue;
        diagnostic.notes.push_back(tr("{} needs to know now where '{}' will be, and only the loader will know.",
                                      relocation_type(reference->type, false).name, name));
    }
    if (references[0]->site.section->file->is_written_in_assembly()) {
        diagnostic.help = shared
                              ? tr("In assembly, load an address with 'mov name@GOTPCREL(%rip), %rax', and call "
                                   "'name@PLT'.")
                              : tr("In assembly, load an address with 'lea name(%rip), %rax'. Or link with -no-pie.");
    } else {
        diagnostic.help = shared ? tr("Compile it again with -fPIC.")
                                 : tr("Compile it again with -fPIE or -fPIC, or link with -no-pie.");
    }
}

std::string fix_for_overflow(const Context& context, const RelocationType& type) {
    constexpr u64 reach = u64{2} << 30;
    if (type.size < sizeof(u32)) return tr("Use a wider operand or a larger data directive.");
    u64 size = 0;
    for (const OutputSection* output : context.outputs) {
        if (output->is_loaded()) size += output->size;
    }
    if (size > reach / 2) {
        return tr(
            "Code and static data must lie within 2 GiB. Allocate large arrays with malloc, or compile "
            "with -mcmodel=medium.");
    }
    if (context.base_address + size < reach) return {};
    return tr("The program is placed above 2 GiB. Give it a lower address, or compile with -mcmodel=large.");
}

void describe_problem(const Context& context, const BadReference& reference, Places& places, Diagnostic& diagnostic) {
    const Symbol& symbol = *reference.symbol;
    const std::string name = name_of_target(reference, places);
    const RelocationType& type = relocation_type(reference.type, context.options.i386);
    if (reference.problem == Problem::Overflow) {
        diagnostic.kind = "overflow";
        diagnostic.headline = tr("the relocation {} for '{}' overflows", type.name, name);
        diagnostic.notes.push_back(
            tr("The value {:#x} is out of range for its {} bits.", reference.value, 8 * type.size));
        diagnostic.help = fix_for_overflow(context, type);
    } else if (reference.problem == Problem::ThreadLocalMismatch) {
        diagnostic.kind = "thread-local-mismatch";
        diagnostic.headline = tr("'{}' is thread-local in one file and not in another", name);
        if (symbol.file != nullptr) {
            diagnostic.notes.push_back(tr("defined at {}", places.of_definition(*symbol.file, symbol.name)));
        }
        diagnostic.help = tr("Declare it once, in a header that both files include, so that the compiler checks it.");
    } else {
        diagnostic.kind = "discarded-section";
        diagnostic.headline = tr("'{}' is in a section that is left out of the output", name);
        if (symbol.section != nullptr && symbol.section->fate == InputSection::Fate::Duplicate) {
            diagnostic.help = tr("Compile all files again, with the same compiler and headers.");
        }
    }
}

std::string fix_for_header(const Symbol& symbol, const std::string& header) {
    const std::string cause = tr("{} is a header, so each file that includes it gets a definition.", header) + ' ';
    const NameParts parts = take_apart(symbol.name);
    if (parts.is_function()) return cause + tr("Mark it inline, or move the body to one source file.");
    if (!parts.scope.empty()) return cause + tr("Mark it inline, or move the definition to one source file.");
    if (!symbol.is_function()) return cause + tr("Declare it extern there, and define it in one source file.");
    return cause + tr("Leave only a prototype there and move the body to one source file, or make it static inline.");
}

std::string fix_for_duplicate(const Symbol& symbol, const ObjectFile& first, const ObjectFile& second, Places& places) {
    if (first.bytes == second.bytes) return tr("The same object is given twice. Give it once.");
    if (first.is_system || second.is_system) {
        const ObjectFile& systems = first.is_system ? first : second;
        if (systems.archive != nullptr) return tr("The system's library has that name too. Give yours another.");
        return tr("The start-up code has that name too. Give yours another, or link with -nostartfiles.");
    }
    const std::optional<SourceLine> line = places.line_of_definition(first, symbol.name);
    if (line && line == places.line_of_definition(second, symbol.name)) {
        const bool is_firsts_source = line->file.ends_with(first.source);
        const bool is_seconds_source = line->file.ends_with(second.source);
        if (is_firsts_source && is_seconds_source) return tr("{} is compiled twice. Link one of the two.", line->file);
        if (is_firsts_source || is_seconds_source || line->file.ends_with(".c") || line->file.ends_with(".cpp")) {
            return tr("{} is compiled twice. Include its header, not the source file itself.", line->file);
        }
        return fix_for_header(symbol, line->file);
    }
    if (symbol.name == "main") return tr("A program has one main. Link these files into separate programs.");
    if (take_apart(symbol.name).is_mangled) {
        return tr("Keep one definition, or rename one. If it is defined in a header, mark it inline.");
    }
    return symbol.is_function()
               ? tr("Keep one definition, or make them static. If it is defined in a header, leave only a prototype "
                    "there, or make it static inline.")
               : tr("Keep one definition, or make them static. If it is defined in a header, declare it extern there "
                    "and define it in one source file.");
}

void report_duplicate(Context& context, const std::vector<const Contest*>& contests, Places& places) {
    const Symbol& symbol = *contests[0]->symbol;
    const auto& first = static_cast<const ObjectFile&>(*contests[0]->winner);
    const auto& second = static_cast<const ObjectFile&>(*contests[0]->loser);
    std::vector<std::string> details = {tr("defined at {}", places.of_definition(first, symbol.name))};
    for (const Contest* contest : contests) {
        details.push_back(tr("and again at {}", places.of_definition(*contest->loser, symbol.name)));
    }
    if (second.pulled_for != nullptr) {
        details.push_back(tr("{} was taken from its archive for '{}', and a member comes whole.", second.display_name(),
                             second.pulled_for->display_name()));
    }
    const std::string fix = fix_for_duplicate(symbol, first, second, places);
    context.fail("duplicate-symbol", tr("multiple definition of '{}'", symbol.display_name()), details, fix);
}

}  // namespace

void report_duplicates(Context& context) {
    if (context.options.allow_duplicates) return;
    std::vector<Contest> duplicates = context.contests;
    std::erase_if(duplicates, [](const Contest& contest) { return contest.rule != Contest::Rule::TwoStrong; });
    Places places;
    for (const auto& contests : group_by(duplicates, [](const Contest& contest) { return contest.symbol; })) {
        report_duplicate(context, contests, places);
    }
}

void report_bad_references(Context& context) {
    Places places;
    CauseFinder causes(context, places);
    // Code that is not position-independent is a fault of its file. Any other is a fault of one symbol.
    const auto culprit = [](const BadReference& reference) -> std::pair<Problem, const void*> {
        if (reference.problem != Problem::NotPositionIndependent) return {reference.problem, reference.symbol};
        return {reference.problem, reference.site.section->file};
    };
    for (const References& references : group_by(context.bad_references, culprit)) {
        const BadReference& first = *references[0];
        Diagnostic diagnostic{.severity = Diagnostic::Severity::Error, .notes = describe_uses(references, places)};
        if (first.problem == Problem::Undefined) {
            diagnostic.kind = "undefined-symbol";
            diagnostic.headline = tr("undefined reference to '{}'", first.symbol->display_name());
            causes.explain(*first.symbol, diagnostic);
        } else if (first.problem == Problem::NotPositionIndependent) {
            describe_not_position_independent(context, references, places, diagnostic);
        } else {
            describe_problem(context, first, places, diagnostic);
        }
        context.diagnostics.push_back(std::move(diagnostic));
    }
}

// A program must supply whatever its libraries need, or the loader would refuse it later.
void report_unmet_library_needs(Context& context) {
    if (context.options.shared || context.options.allow_library_undefined) return;
    Places places;
    CauseFinder causes(context, places);
    for (const SharedLibrary* library : context.needed_libraries) {
        for (const SharedLibrary::Entry& entry : library->references) {
            const Symbol& symbol = *context.symbols.find(entry.name);
            if (!symbol.is_undefined() || entry.elf.binding() == STB_WEAK || !entry.version.empty()) continue;
            const auto defines = [&](const SharedLibrary* other) { return other->find(entry.name) != nullptr; };
            if (std::ranges::any_of(context.loaded_libraries, defines)) continue;
            context.fail("undefined-symbol", tr("undefined reference to '{}'", symbol.display_name()),
                         {tr("used by the shared library {}", library->display_name())});
            causes.explain(symbol, context.diagnostics.back());
        }
    }
}

// The C library attaches warnings to functions such as gets.
void report_library_warnings(Context& context) {
    const auto warn = [&](const InputFile& file, std::string_view name, std::string_view text) {
        const Symbol* symbol = context.symbols.find(name);
        if (symbol == nullptr || symbol->file != &file || !symbol->is_known_to_user) return;
        if (!symbol->is_used || symbol->wanted_by == nullptr) return;
        context.warn("library-warning", printable(text.substr(0, text.find('\0'))),
                     {tr("'{}' is used by {}", symbol->display_name(), Places::describe(*symbol->wanted_by))});
    };
    for (const SharedLibrary* library : context.needed_libraries) {
        for (const SharedLibrary::Warning& warning : library->warnings) {
            warn(*library, warning.symbol, warning.text);
        }
    }
    for (const ObjectFile& file : context.objects) {
        for (const InputSection& section : file.sections) {
            if (section.fate == InputSection::Fate::Ignored && section.name.starts_with(warning_prefix)) {
                warn(file, section.name.substr(warning_prefix.size()), section.bytes);
            }
        }
    }
}

std::string render_text(const std::vector<Diagnostic>& diagnostics, const Style& style) {
    constexpr size_t most_with_one_fix = 5;
    std::map<std::string, size_t> uses_of_fix;
    size_t left_out = 0;
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics) {
        // One library that is left out can explain hundreds of them.
        if (diagnostic.kind == "undefined-symbol" && diagnostic.help.find(" -l") != std::string::npos &&
            ++uses_of_fix[diagnostic.help] > most_with_one_fix) {
            left_out++;
            continue;
        }
        text += render_as_tool(diagnostic, style);
    }
    if (left_out > 0) text += tr("cutaway: further undefined references with the same fix: {}", left_out) + '\n';
    return text;
}

}  // namespace cutaway::link
