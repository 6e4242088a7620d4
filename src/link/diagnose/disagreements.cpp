// A linker matches names and nothing else. If one file takes a name for an int and another for a double, the link
// succeeds and the program misbehaves. The debug information knows both types, so they can be compared.
#include <set>

#include "base/messages.h"
#include "base/text.h"
#include "link/diagnose/object_dwarf.h"
#include "link/passes.h"
#include "program/type_names.h"

namespace cutaway::link {
namespace {

using Kind = Disagreement::Kind;

std::string consequence_of(const Disagreement& disagreement) {
    switch (disagreement.kind) {
    case Kind::FunctionAndVariable:
        return tr("One file has a function and the other a variable, so code and data get mixed up.");
    case Kind::ArrayAndPointer:
        return tr("An array is not a pointer: its elements get taken for an address, or an address for elements.");
    case Kind::Constness: return tr("The definition is in read-only memory, so a store to it will crash.");
    case Kind::Result: return tr("The caller expects a result that the function does not return.");
    case Kind::Parameters: return tr("The caller passes arguments that the function does not expect.");
    case Kind::Layout: return tr("The two files give {} different members or sizes.", printable(disagreement.record));
    default:
        return tr(
            "The same bytes are read in two ways. If one type is larger, a store of it spills over its neighbour.");
    }
}

class TypeChecker {
public:
    explicit TypeChecker(Context& context) : context_(context) {}

    void check(const ObjectFile& file) {
        if (file.is_system || file.find_section(".debug_info") == nullptr) return;
        for (u32 i = file.first_global; i < file.symbols.size(); i++) {
            const Symbol& symbol = *file.symbols[i];
            if (symbol.file == nullptr || symbol.file == &file) continue;
            if (symbol.file->is_system || (symbol.section != nullptr && (symbol.section->flags & SHF_GROUP) != 0))
                continue;
            compare(file, file.elf_symbols[i], symbol);
        }
    }

    // Without debug information there are still the sizes of rival definitions.
    void check_sizes(const Contest& contest) {
        const bool loser_is_common =
            contest.rule == Contest::Rule::CommonsMerge || contest.rule == Contest::Rule::StrongOverCommon;
        if (!loser_is_common || contest.winner_size == contest.loser_size || contest.winner_size == 0) return;
        if (reported_.contains({contest.symbol, contest.loser}) ||
            reported_.contains({contest.symbol, contest.winner})) {
            return;
        }
        const std::string_view name = contest.symbol->name;
        context_.warn(
            "size-mismatch", tr("'{}' has different sizes in two files", contest.symbol->display_name()),
            {tr("{} gives it size {}, and wins", places_.of_definition(*contest.winner, name), contest.winner_size),
             tr("{} gives it size {}", places_.of_definition(*contest.loser, name), contest.loser_size)},
            rivals_fix());
    }

private:
    static std::string rivals_fix() {
        return tr(
            "If they are meant to be separate, make them static. If not, define it in one file and declare it "
            "extern in a header. -fno-common makes this an error.");
    }

    void compare(const ObjectFile& file, const ElfSymbol& own, const Symbol& symbol) {
        const InputFile& home = *symbol.file;
        const auto definition = places_.dwarf_of(home).find(symbol.name);
        if (!definition) return;
        const auto declaration = places_.dwarf_of(file).find(file.name_of(own));
        if (!declaration) return;
        const Disagreement disagreement = compare_declarations(declaration->die, definition->die);
        if (!disagreement) return;

        // gcc makes up declarations, without types or lines, for functions that it calls of its own accord.
        const std::optional<SourceLine> line = places_.dwarf_of(file).line_of(declaration->die);
        if (!line || line->line == 0) return;

        const std::string here = Places::describe(file, line);
        const std::string declared = printable(spell_declaration(declaration->die));
        reported_.emplace(&symbol, &file);
        context_.warn(
            "type-mismatch", tr("'{}' has different types in two files", symbol.display_name()),
            {declaration->is_definition ? tr("{} defines it as: {}", here, declared)
                                        : tr("{} declares it as: {}", here, declared),
             tr("{} has the definition that is used: {}", places_.of_definition(home, symbol.name),
                printable(spell_declaration(definition->die))),
             consequence_of(disagreement)},
            own.section == SHN_COMMON
                ? rivals_fix()
                : tr("Declare it once, in a header that both files include, so that the compiler checks it."));
    }

    Context& context_;
    Places places_;
    std::set<std::pair<const Symbol*, const InputFile*>> reported_;
};

}  // namespace

void compare_types(Context& context) {
    const auto is_duplicate = [](const Diagnostic& earlier) { return earlier.kind == "duplicate-symbol"; };
    if (!context.options.check_types || std::ranges::any_of(context.diagnostics, is_duplicate)) return;
    TypeChecker checker(context);
    for (const ObjectFile& file : context.objects) {
        checker.check(file);
    }
    for (const Contest& contest : context.contests) {
        checker.check_sizes(contest);
    }
}

}  // namespace cutaway::link
