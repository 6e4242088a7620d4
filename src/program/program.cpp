#include "program/program.h"

#include <unistd.h>

#include <cerrno>
#include <sstream>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/system_errors.h"
#include "base/terminal.h"
#include "base/text.h"
#include "program/source_files.h"

namespace cutaway {
namespace {

bool is_part_of_program(const std::string& word) {
    return is_source(word) || is_header(word) || has_extension(word, {".o", ".a", ".so"});
}

bool is_executable(const fs::path& path) {
    std::error_code failure;
    return fs::is_regular_file(path, failure) && access(path.c_str(), X_OK) == 0;
}

void require_readable_file(const std::string& path) {
    if (access(path.c_str(), R_OK) != 0) throw Error(describe_read_failure(path, errno));
    if (fs::is_directory(path)) throw Error(tr("{}: it is a folder; name a program or its sources", printable(path)));
    if (!fs::is_regular_file(path)) throw Error(tr("{}: it is not a regular file", printable(path)));
}

// A bare name is first a program in the current folder, as gdb takes it: many a student's program is called "test".
std::string find_executable(const std::string& name) {
    if (name.find('/') == std::string::npos && !is_executable(name)) {
        std::istringstream folders(variable_or("PATH", "/usr/local/bin:/usr/bin:/bin"));
        for (std::string folder; std::getline(folders, folder, ':');) {
            if (is_executable(fs::path(folder) / name)) return fs::path(folder) / name;
        }
        if (access(name.c_str(), F_OK) != 0) {
            throw Error(tr("{}: there is no such program in this folder or on PATH", printable(name)));
        }
    }
    require_readable_file(name);
    if (name.ends_with(".o") && !is_executable(name)) {
        throw Error(tr("{0}: an object file is only part of a program. Link it with 'gcc {0}'.", printable(name)));
    }
    if (const fs::path ending = fs::path(name).extension(); ending == ".ys" || ending == ".yo" || ending == ".asm") {
        throw Error(tr("{0}: it is for another machine. Try 'cutaway {1} run {0}'.", printable(name),
                       ending == ".asm" ? "cs107" : "y86"));
    }
    if (!is_executable(name)) {
        throw Error(
            tr("{0}: it is not executable. If it is a program or a #! script, try 'chmod +x {0}'.", printable(name)));
    }
    return name.find('/') == std::string::npos ? "./" + name : name;
}

// Assembly exercises often begin at a _start of their own, which the C library's would clash with.
bool defines_start(const std::string& source) {
    constexpr u64 size_limit = 1 << 30;
    if (!source.ends_with(".s") && !source.ends_with(".S")) return false;
    const std::string text = read_file(source, size_limit);
    return std::ranges::any_of(split_lines(text),
                               [](std::string_view line) { return trim(line).starts_with("_start:"); });
}

bool can_link_32_bit(const std::string& compiler, bool is_cpp) {
    const TemporaryFolder folder;
    const fs::path source = folder.path() / (is_cpp ? "probe.cpp" : "probe.c");
    write_file(source, "#include <errno.h>\nint main(void) { return errno; }\n");
    return run_subprocess({.arguments = {compiler, "-m32", "-o", folder.path() / "probe", source}}).status == 0;
}

}  // namespace

void compile_program(Program& program, const CompileOptions& options) {
    std::ranges::for_each(program.sources, require_readable_file);
    program.build_folder = std::make_shared<TemporaryFolder>();
    program.path = program.build_folder->path() / fs::path(program.name).stem();

    const bool is_cpp = std::ranges::any_of(program.sources, is_cpp_source);
    std::vector<std::string> command = chosen_compiler(is_cpp);
    command.insert(command.end(), {"-g", "-O0", "-o", program.path});
    // A user who makes warnings errors has chosen which, and ours must not fail a build that passes elsewhere.
    if (std::ranges::count(options.flags, "-Werror") + std::ranges::count(command, "-Werror") == 0) {
        command.emplace_back("-Wall");
    }
    if (options.is_32_bit) command.emplace_back("-m32");
    if (std::ranges::any_of(program.sources, defines_start))
        command.insert(command.end(), {"-nostartfiles", "-no-pie"});
    for (const std::string& source : program.sources) {
        // The loader will not find a library that only the command line named, unless it is told the folder.
        if (source.ends_with(".so"))
            command.insert(command.end(), {"-Xlinker", "-rpath=" + fs::absolute(source).parent_path().string()});
        const std::string operand = source.starts_with('-') || source.starts_with('@') ? "./" + source : source;
        if (is_cpp && source.ends_with(".c")) {
            command.insert(command.end(), {"-x", "c", operand, "-x", "none"});  // g++ would take it for C++
        } else {
            command.push_back(operand);
        }
    }
    // Libraries must follow the sources that use them.
    extend(command, options.flags);
    command.insert(command.end(), {"-lm", "-pthread"});

    const bool holds_messages = options.hides_failure && !options.is_quiet;
    if (holds_messages && Style::of(stderr).has_colour()) command.emplace_back("-fdiagnostics-color");
    const SubprocessResult result =
        run_subprocess({.arguments = command, .shows_errors = !options.is_quiet && !holds_messages});
    if (holds_messages && result.status == 0) fmt::print(stderr, "{}", result.errors);
    if (result.status != 0) {
        if (options.is_32_bit && !can_link_32_bit(command.front(), is_cpp)) {
            throw Error(tr("{}: --m32 needs the 32-bit libraries. Install the package {}.", printable(program.name),
                           is_cpp ? "g++-multilib" : "gcc-multilib"));
        }
        throw Error(result.errors + tr("{}: it did not compile, so nothing was run", printable(program.name)));
    }
    if (!is_executable(program.path)) {
        throw Error(tr("{}: the compiler made no program; check --cflags", printable(program.name)));
    }
}

bool try_compiling(Program& program, CompileOptions options, const std::vector<std::string>& more_flags) {
    extend(options.flags, more_flags);
    options.hides_failure = true;
    try {
        compile_program(program, options);
        return true;
    } catch (const Error&) {
        return false;
    }
}

size_t count_sources(const std::vector<std::string>& words) {
    // An option of the program's may end like a source, as --input=a.c does.
    const auto end = std::ranges::find_if(words, [&](const std::string& word) {
        return !is_part_of_program(word) || (word.starts_with("--") && &word != words.data());
    });
    return std::any_of(words.begin(), end, is_source) ? end - words.begin() : 0;
}

Program prepare_program(const std::vector<std::string>& words, const CompileOptions& options) {
    if (words.empty()) throw Error(tr("name a program to run: an executable file, or C, C++ or assembly sources"));
    Program program = {.name = words[0]};
    auto rest = words.begin() + static_cast<i64>(count_sources(words));
    std::remove_copy_if(words.begin(), rest, std::back_inserter(program.sources), is_header);
    if (program.sources.empty()) {
        if (!options.flags.empty() || options.is_32_bit) {
            throw Error(
                tr("{}: the compiler's flags, --cflags and --m32 apply only to source files", printable(program.name)));
        }
        program.path = find_executable(*rest++);
        program.arguments = {program.name};
    } else {
        program.name = *std::ranges::find_if(words, is_source);
        options.compile(program, options);
        // Not the temporary path, which differs from run to run.
        program.arguments = {"./" + fs::path(program.path).filename().string()};
    }
    if (rest != words.end() && *rest == "--") ++rest;
    program.arguments.insert(program.arguments.end(), rest, words.end());
    return program;
}

}  // namespace cutaway
