// The page of a program's run: its source, memory, caches, page tables and kernel, at any moment.
#pragma once

#include <chrono>
#include <memory>

#include "explore/races.h"
#include "explore/setup.h"
#include "hardware/dram.h"
#include "history/history.h"
#include "lenses/check/ci/policy.h"
#include "program/source_files.h"
#include "view/page.h"

namespace cutaway::view {

// The new texts of source files, by their whole paths.
using EditedFiles = std::map<std::string, std::string>;

// A program, ready to run.
struct Subject {
    MachineOptions machine;
    Launch launch;
    HistoryOptions history;
    std::shared_ptr<Host> host;
    DramConfig dram;
    bool is_checked = false;  // as by `cutaway check`
    check::Policy policy;
    std::shared_ptr<const explore::Race> race;        // that its schedule leads to, if any
    std::function<void(std::string_view keys)> type;  // empty when its input comes from elsewhere
    FileReader read_source = read_regular_file;
    std::vector<std::string> editable_files;
    std::function<void(History&)> finish;  // for when the page is closed; it may be empty

    // What has come from a pipe since it was last asked, to be typed. It may be empty.
    std::function<std::string(std::chrono::milliseconds patience)> take_piped_keys;
};

// A line of a file, or with no file, the address of an instruction.
struct UserBreakpoint {
    std::string file;
    u64 place = 0;
};

struct ProgramPageOptions {
    std::string title;

    // Is asked first with no edits, and again each time the user runs an edited program. It may throw an Error.
    std::function<Subject(const EditedFiles&)> prepare;

    // How the page opens, if not at main with the usual panes.
    std::optional<UserBreakpoint> opening_line;  // with no file, a line of main's
    u64 opening_finding = 0;                     // counted from 1, as `cutaway check` lists them
    std::string opening_panes;                   // with commas between

    // For an exported page.
    bool is_exported = false;
    std::optional<Moment> export_from;
    bool exports_instructions = false;
};

constexpr size_t most_exported_steps = 1000;

Page program_page(const ProgramPageOptions& options);

// Which of the program's runs the page is to show.
struct ChosenRun {
    std::string schedule;  // empty for the ordinary run
    std::shared_ptr<const explore::Race> race;
    std::vector<std::string> typed;  // each time that keys were sent; every outcome gets them too
};

struct OutcomeOptions {
    // Of the program as it is now, which the user may have edited.
    std::function<explore::Setup()> setup;
    FileReader read_source;

    std::shared_ptr<ChosenRun> chosen;
};

void add_outcomes(Page& program_page, const OutcomeOptions& options);

}  // namespace cutaway::view
