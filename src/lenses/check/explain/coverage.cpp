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
        return tr("Local and global variables were not checked in {}, which has optimised code. Compile with -O0.",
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

// An optimiser may inline the program's own malloc, and then no call of it is ever seen.
Names files_that_may_inline_allocator(const Checker& checker) {
    Names files;
    if (checker.state.omissions.has_tracked_programs_block) return files;
    for (const Function* function : checker.code.functions()) {
        const bool may_be_optimised = function->level == CheckLevel::Optimised;
        if (may_be_optimised && function->file->exports_allocator) files.insert(function->binary->file_name());
    }
    return files;
}

void add_heap_gaps(const Checker& checker, const Omissions& omissions, std::vector<Gap>& gaps) {
    Names allocators = name_with_files(omissions.other_allocators);
    if (allocators.empty()) allocators = files_that_may_inline_allocator(checker);
    if (!allocators.empty()) {
        gaps.push_back({"heap", tr("The heap was not checked where its blocks came from {}. Only glibc's allocator is "
                                   "followed, so run the program with that one.",
                                   list(allocators))});
    }
    if (!omissions.hidden_allocators.empty()) {
        gaps.push_back({"heap", tr("The heap was not checked, since {} took memory from the kernel, and glibc's malloc "
                                   "cannot be found in it.",
                                   list(omissions.hidden_allocators))});
    }
    if (omissions.has_too_many_blocks) {
        gaps.push_back({"heap", tr("The heap was not checked in full, nor searched for leaks, since it held more than "
                                   "16 million blocks at once.")});
    }
    if (!omissions.own_memory.empty() && allocators.empty()) {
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

Coverage find_coverage(const Checker& checker) {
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
    add_heap_gaps(checker, omissions, coverage.gaps);
    add_variable_gaps(checker.code, coverage.gaps);
    return coverage;
}

}  // namespace cutaway::check
