// Turns the PROGRAM [ARGS...] of a command line into a file that the kernel can execute.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace cutaway {

struct CompileOptions;
struct Program;

// The compiling step of prepare_program(). It also serves a program whose name in messages is not that of a source.
void compile_program(Program& program, const CompileOptions& options);

struct CompileOptions {
    std::vector<std::string> flags;  // these follow Cutaway's own, so they win
    bool is_32_bit = false;
    bool is_quiet = false;  // the compiler's messages go into the Error, if there is one, and not to standard error
    bool hides_failure = false;                            // as is_quiet, but only if it does not compile
    decltype(&compile_program) compile = compile_program;  // the step that prepare_program() takes
};

struct Program {
    std::string path;                    // an ELF file or a #! script
    std::vector<std::string> arguments;  // the guest's argv
    std::string name;                    // for reports: as typed, or its first source file
    std::vector<std::string> sources;    // if it was compiled; objects and libraries are among them
    std::shared_ptr<TemporaryFolder> build_folder;
};

// The same with further flags, which can fail a good program. So it only returns whether that compiled, and leaves the
// compiler's complaints to a plain build.
bool try_compiling(Program& program, CompileOptions options, const std::vector<std::string>& more_flags);

// `words` start with an executable file, a name on PATH, or source files. Those are compiled, and the compiler's
// messages go to standard error unchanged. Throws an Error that names the file and the cause.
Program prepare_program(const std::vector<std::string>& words, const CompileOptions& options = {});

// How many of the first words are files to build a program from: sources, with any headers, objects and libraries among
// them. It is 0 if there is no source.
size_t count_sources(const std::vector<std::string>& words);

}  // namespace cutaway
