// The temporary folder in which one submission is built and run.
//
//   work/    the submission and the provided files: all that its program can see
//   given/   what the check in hand needs, and the report of the Cutaway that runs it
//   tmp/     the compiler's TMPDIR
//
// Expected outputs are never written there.
#pragma once

#include "base/files.h"
#include "grade/grade.h"
#include "grade/limited_run.h"

namespace cutaway::grade {

constexpr u64 largest_file = 256 << 20;

// The check gets no points, and this is why.
struct Failed {
    std::string reason;
    Obstacle obstacle;
};

// The check could not be judged, and the submission may not be to blame. A person must look.
struct Undecided {
    std::string reason;
};

struct ToolResult : RunResult {
    std::string report;  // its JSON; empty if it wrote none
};

class Workbench {
public:
    Workbench(const Assignment& assignment, const Files& submission, std::filesystem::path cutaway);

    const Assignment& assignment() const { return assignment_; }
    std::filesystem::path work_folder() const { return folder_.path() / "work"; }

    // The provided files, and those of the submission that they do not replace.
    const Words& file_names() const { return file_names_; }

    // Throws Failed unless the file is in the work folder. Returns it as an operand that is safe in a command.
    std::string require_file(const std::string& name) const;

    // Writes a file into given/, and returns its path from the work folder.
    std::string give(const std::string& name, std::string_view content);
    void take_back_given_files();

    // Runs one command of a build, confined and within the limits. Throws Undecided if it takes too long.
    RunResult run_build_command(const Words& command);

    // Runs `cutaway COMMAND --json FILE ARGUMENTS`. One that compiles is confined and limited as a build is.
    enum class Compiles : bool { No, Yes };
    ToolResult cutaway(const Words& command, const Words& arguments, Compiles compiles = Compiles::No);

    // The temporary folder's name means nothing to a student.
    std::string without_folder(std::string text) const;

private:
    Words environment_for_compiler() const;
    Words in_sandbox(const Words& command) const;
    void remove_links_that_lead_out();

    const Assignment& assignment_;
    std::filesystem::path cutaway_;
    TemporaryFolder folder_;
    Words file_names_;
};

// The versions of all that a score depends on: Cutaway, the compiler and the C library.
std::string describe_tools(const std::filesystem::path& cutaway);

}  // namespace cutaway::grade
