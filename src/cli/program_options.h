// The options of every command that takes a program: which machine to build, and what to start on it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/hierarchy_options.h"
#include "explore/setup.h"
#include "history/recording.h"
#include "host/fixed_streams.h"
#include "host/host.h"
#include "program/program.h"

namespace cutaway::cli {

// All that is needed to build the Machine. A compiled program lasts as long as this does.
struct RunPlan {
    Program program;
    bool is_built_with_marks = false;    // of atomic operations, and with nothing else added
    bool is_built_for_schedule = false;  // and so without the checker's additions
    std::string machine_name;
    MachineOptions machine;
    std::optional<CoreConfig> core;  // if the machine file has one
    std::vector<u32> given_cores;    // by --cores
    Launch launch;
    EngineOptions engine;
    u64 max_instructions = 0;

    // The recording that stands for PROGRAM, or the beginning of the one for --record. See World.
    std::shared_ptr<const Recording> recording;
    bool replays = false;
    bool may_go_differently = false;  // its threads kept in step by other caches than these
    std::string record_path;

    // Under --schedule, whose turns are among the kernel's options.
    std::string schedule;
    std::optional<StreamSettings> fixed_streams;

    std::vector<NamedOutput> outputs;
    std::shared_ptr<TemporaryFolder> input_folder;  // with a copy of the pipe that --stdin names

    // The command line, without the options that only this command has.
    Arguments words;
};

// The words that make another command live the same run as this machine has.
Arguments words_to_repeat(const RunPlan& plan, const Machine& machine);

// Throws an Error if what follows PROGRAM was probably meant for Cutaway or for the compiler.
void refuse_misplaced_options(const Options& options, const Arguments& words);

// What a command needs beyond a plain run.
struct RunNeeds {
    bool keeps_own_input = false;  // for gdb, or as a page has no use for it

    bool takes_list_of_cores = false;
    bool marks_atomics = false;  // in sources, for the race detector

    // For one of several runs that must start alike. Its writes stay in memory, and its date is fixed. The first such
    // run fills in the input, and the others get the same.
    std::shared_ptr<WholeInput>* common_input = nullptr;

    // Asked once the options are read. Sources are compiled with checks of their own if the run is to be checked.
    std::function<bool()> is_checked = [] { return false; };
};

class ProgramOptions {
public:
    // Adds the options after the command's own.
    explicit ProgramOptions(Options& options, const RunNeeds& needs = {});
    ProgramOptions(const ProgramOptions&) = delete;
    ProgramOptions& operator=(const ProgramOptions&) = delete;

    // Parses the whole command line, reads the files that it names, and compiles PROGRAM if need be.
    RunPlan parse(const Arguments& arguments);

    const CompileOptions& compiler() const { return compiler_; }

private:
    void add_memory_options();
    void add_kernel_options();
    void add_program_options();
    void describe_machine(RunPlan& plan) const;
    void plan_input(RunPlan& plan) const;
    std::shared_ptr<WholeInput> whole_input() const;
    void plan_run(RunPlan& plan, const Arguments& words) const;
    void plan_replay(RunPlan& plan, const Arguments& words) const;

    Options& options_;
    RunNeeds needs_;
    std::shared_ptr<WholeInput> input_of_all_runs_;  // for a list of cores
    size_t first_option_ = options_.count();
    HierarchyOptions hierarchy_;
    MachineOptions machine_;
    CompileOptions compiler_;
    std::string script_;
    std::vector<std::string> environment_;
    std::optional<std::string> schedule_;
    std::optional<Nanoseconds> date_;
    std::string record_path_;
    u64 max_processes_ = machine_.kernel.max_processes;
    u64 max_instructions_ = ~u64{0};
    bool interprets_ = false;
    bool writes_perf_map_ = false;
};

// "2030-01-01", "2030-01-01T08:30", or with seconds, a fraction and a zone. Without a zone it is UTC. Throws an Error.
Nanoseconds parse_date(const std::string& text);

// In UTC, and exact.
std::string format_date(Nanoseconds date);

// The regular file behind a name such as /dev/stdin, if there is one and it still has a name of its own.
std::optional<std::string> file_behind(const std::string& stream);

// As in `cutaway run sort < words`.
std::optional<std::string> redirected_input();

// Makes it Cutaway's own standard input, which the guest reads as it arrives.
void redirect_input(const std::string& stream);

// Reads it to its end, into a file of the folder, and returns that file.
std::string copy_stream(const std::string& stream, const TemporaryFolder& folder);

// Cutaway's own.
std::shared_ptr<WholeInput> standard_input();

// A recording has its own input, and ignores the one that is given.
explore::Setup make_setup(const RunPlan& plan, StreamSettings streams);

// Throws an Error if the schedule does not fit.
void follow_schedule(RunPlan& plan, const std::string& schedule, std::shared_ptr<WholeInput> input);

}  // namespace cutaway::cli
