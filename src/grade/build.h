// Builds a submission's program, and if that fails, works out whose fault it is.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/types.h"
#include "grade/assignment.h"
#include "grade/workbench.h"

namespace cutaway::grade {

// The assignment's own commands, or else the one that compiles all the sources into ./program.
std::vector<Words> build_commands(const Workbench& bench);

// Throws Failed with the compiler's messages, or Undecided if the computer may be to blame.
void build_program(Workbench& bench);

// Whether the status or the messages of a failed command show trouble with the computer.
bool met_trouble(const RunResult& result);

// The control experiment: throws Undecided unless a program that is known to be right can be built here and now.
void require_working_compiler(Workbench& bench);

// Nothing if the first error is plainly in the student's own code.
Obstacle obstacle_in(const Assignment& assignment, std::string_view messages);

// A workbench runs `cutaway grade --in-sandbox MEMORY -- COMMAND`, so that the machine has a process of its own.
constexpr const char* sandbox_option = "--in-sandbox";

// Starts the line that says why the sandbox could not finish a command. It is not translated.
constexpr std::string_view sandbox_complaint = "cutaway grade --in-sandbox:";

// About how many times as long a compiler takes there.
constexpr u64 sandbox_slowness = 30;

// Runs a command in work/ of a workbench, which must be the current folder. The command sees only the workbench and
// the system's folders. What it changed in the workbench is then saved there. Returns its status.
int build_in_sandbox(const Words& command, u64 memory);

struct BuildError {
    enum class Kind : u8 {
        InFile,     // something is wrong at a line of `file`
        Missing,    // a header, a library or another file is not there
        Undefined,  // the linker found no definition of a symbol
        Duplicate,  // the linker found two
        BadOption,  // a tool refused its command line
    };

    Kind kind = Kind::InFile;
    std::string file;   // where it was met, if the message says
    std::string cause;  // the message without that place, so that it is alike for two students
};

std::vector<BuildError> find_build_errors(std::string_view messages);

// Whether they tell of trouble with the computer: a full disk, no memory or processes, a killed or absent tool.
bool tells_of_trouble(std::string_view messages);

// The messages from shortly before the first error, which many warnings might otherwise push out of sight.
std::string_view from_first_error(std::string_view messages);

}  // namespace cutaway::grade
