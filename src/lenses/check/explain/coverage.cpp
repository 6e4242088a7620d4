// Works out what a run's check did not cover, from the code that ran and what the checker saw it do.

#include "base/messages.h"
#include "base/text.h"
#include "lenses/check/explain/check_report.h"
#include "lenses/check/explain/descriptions.h"
#include "lenses/check/rules/omissions.h"

namespace cutaway::check {
namespace {

using Names = std::set<std::string>;

// "main, parse, print and 12 more"
std::string list(const Names& names) {
    constexpr size_t most_named = 4;
    const size_t named = names.size() > most_named ? most_named - 1 : names.size();
    const std::string first =
        printable(fmt::format("{}", fmt::join(names.begin(), std::next(names.begin(), named), ", ")));
    return named == names.size() ? first : tr("{} and {} more", first, format_count(names.size() - named));
}

std::string name_with_file(const Function& function) {
    return tr("{} of {}", name_function(function), function.binary->file_name());
}

Names name_with_files(const std::set<const Function*>& functions) {
    Names names;
    for (const Function* function : functions) {
        names.insert(name_with_file(*function));
    }
    return names;
}

std::string explain(Obstacle obstacle, const std::string& where) {
    switch (obstacle) {
    case Obstacle::NoSymbols:
        return tr("Variables were not checked in {}, which is static and stripped. Only crashes were looked for.",
                  where);
    case Obstacle::NoDebugInformation:
        return tr(
            "Local and global variables were not checked in {}, for lack of debug information that can be read. "
            "Compile with -g -O0.",
            where);
    case Obstacle::NoVariables:
        return tr(
            "Local and global variables were not checked in {}, since the debug information there has lines but no "
            "variables. Compile with -g -O0, and without -g1 or -gsplit-dwarf.",
            where);
    case Obstacle::Assembly:
        return tr("Local and global variables were not checked in {}, since assembly code does not describe them.",
                  where);
    case Obstacle::Optimised:
        return tr(
            "Some overflows of variables and containers, and the ends of blocks, were not checked in {}, which "
            "has optimised code. Compile with -O0.",
            where);
    default:
        return tr("Local and global variables were not checked in {}, whose stack frame could not be followed.", where);
    }
}

// The functions of one file that ran.
struct FileTally {
    std::map<Obstacle, Names> unchecked;
    bool has_checked_function = false;
};

// A file is named as a whole only if that is true of all that ran in it.
void add_variable_gaps(const CodeMap& code, std::vector<Gap>& gaps) {
    std::map<std::string, FileTally> files;
    Names variables;
    for (const Function* function : code.functions()) {
        FileTally& file = files[function->binary->file_name()];
        file.has_checked_function |= function->level == CheckLevel::Unoptimised;
        if (function->obstacle != Obstacle::None) file.unchecked[function->obstacle].insert(name_function(*function));
        variables.insert(function->unchecked_variables.begin(), function->unchecked_variables.end());
    }
    std::map<Obstacle, Names> places;
    for (const auto& [name, file] : files) {
        const bool is_whole = !file.has_checked_function && file.unchecked.size() == 1;
        for (const auto& [obstacle, functions] : file.unchecked) {
            places[obstacle].insert(is_whole ? name : tr("part of {} ({})", name, list(functions)));
        }
    }
    for (const auto& [obstacle, where] : places) {
        gaps.push_back({"variables", explain(obstacle, list(where)), false});
    }
    if (variables.empty()) return;
    gaps.push_back(
        {"variables",
         tr("Bounds were not checked for {}, since the debug information does not show where the code finds them.",
            list(variables)),
         false});
}

// Machine code holds neither a number's sign, nor a member's bounds, nor an argument's type.
void add_source_gaps(const CodeMap& code, bool is_built_for_schedule, std::vector<Gap>& gaps) {
    Names binaries;
    Names without_checks;
    std::map<std::string, Names> unread;
    for (const Function* function : code.functions()) {
        if (!is_program_code(function->level) || function->scope == nullptr || function->obstacle == Obstacle::Assembly)
            continue;
        const FileFacts& file = *function->file;
        if (!file.notes) binaries.insert(function->binary->file_name());
        if (!file.notes) continue;
        if (!file.notes->has_compiled_checks) without_checks.insert(function->binary->file_name());
        for (const auto& [source, reason] : file.notes->unread) {
            unread[reason].insert(source);
        }
    }
    if (!binaries.empty() && is_built_for_schedule) {
        gaps.push_back({"source",
                        tr("Members, rows, constant indexes, literals, temporaries, alloca, missing returns, most "
                           "formats and signed arithmetic were not checked in {}, since those checks would move the "
                           "instructions that the schedule names. Check it without --schedule too.",
                           list(binaries)),
                        false});
    } else if (!binaries.empty()) {
        gaps.push_back({"source",
                        tr("Members, rows, constant indexes, literals, temporaries, alloca, missing returns, most "
                           "formats and signed arithmetic were not checked in {}, since only the source shows them. "
                           "Give 'cutaway check' the source files.",
                           list(binaries)),
                        false});
    }
    if (!without_checks.empty()) {
        gaps.push_back({"source",
                        tr("Signed arithmetic, alloca, and indexes within an object were not checked in {}, "
                           "since it could not be compiled with those checks.",
                           list(without_checks)),
                        false});
    }
    for (const auto& [reason, sources] : unread) {
        gaps.push_back({"source",
                        tr("Members, rows, constant indexes, literals, temporaries and formats were not "
                           "checked in {}, which clang could not read: {}",
                           list(sources), printable(reason)),
                        false});
    }
}

void add_allocator_gaps(const Checker& checker, const Omissions& omissions, std::vector<Gap>& gaps) {
    Names inlining;
    for (const Function* function : checker.code.functions()) {
        if (may_inline_allocator(*function)) inlining.insert(function->binary->file_name());
    }
    if (!inlining.empty()) {
        gaps.push_back({"heap",
                        tr("The heap was not checked in full, nor searched for leaks, since {} has a malloc of its own "
                           "that an optimiser may have inlined. Compile with -g -O0.",
                           list(inlining)),
                        !omissions.has_tracked_programs_block});
    }
    if (!omissions.given_unknown_blocks.empty()) {
        gaps.push_back({"heap",
                        tr("Some blocks were not checked, since {} was given blocks that came from no function "
                           "that Cutaway knows.",
                           list(name_with_files(omissions.given_unknown_blocks))),
                        !omissions.has_tracked_programs_block});
    }
    if (!omissions.merging_allocators.empty()) {
        gaps.push_back({"families",
                        tr("Whether new and malloc are paired with delete and free was not checked, since "
                           "{} may have one function for both.",
                           list(omissions.merging_allocators)),
                        false});
    }
}

void add_heap_gaps(const Omissions& omissions, std::vector<Gap>& gaps) {
    if (!omissions.hidden_allocators.empty()) {
        gaps.push_back({"heap", tr("The heap was not checked, since {} took memory from the kernel, and glibc's malloc "
                                   "cannot be found in it.",
                                   list(omissions.hidden_allocators))});
    }
    if (omissions.has_too_many_blocks) {
        gaps.push_back({"heap", tr("The heap was not checked in full, nor searched for leaks, since it held more than "
                                   "16 million blocks at once.")});
    }
    if (!omissions.own_memory.empty()) {
        gaps.push_back({"mapped-memory",
                        tr("Bounds and leaks were not checked in the memory that {} took with mmap or sbrk.",
                           list(name_with_files(omissions.own_memory))),
                        false});
    }
    if (!omissions.not_searched_for_leaks.empty()) {
        gaps.push_back({"leaks",
                        tr("Leaks were not checked in {}, where a process that held blocks did not reach its exit.",
                           list(omissions.not_searched_for_leaks)),
                        false});
    }
}

}  // namespace

Coverage find_coverage(const Checker& checker, bool is_built_for_schedule) {
    Omissions omissions = checker.state.omissions;
    for (const auto& [number, space] : checker.state.spaces) {
        if (checker.state.must_stop) break;
        note_end(space, omissions);
        note_unsearched_end(space, omissions);
    }
    Coverage coverage;
    for (const auto& [program, progress] : omissions.not_started) {
        coverage.gaps.push_back(
            {"program", progress == Progress::Loading
                            ? tr("The program was not checked: {} never reached its entry point.", printable(program))
                            : tr("The program was not checked: {} never reached main.", printable(program))});
    }
    add_allocator_gaps(checker, omissions, coverage.gaps);
    add_heap_gaps(omissions, coverage.gaps);
    add_variable_gaps(checker.code, coverage.gaps);
    add_source_gaps(checker.code, is_built_for_schedule, coverage.gaps);
    return coverage;
}

}  // namespace cutaway::check
