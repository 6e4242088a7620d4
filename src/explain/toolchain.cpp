#include "explain/toolchain.h"

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "program/source_files.h"

namespace cutaway::explain {

bool is_cpp_file(const std::string& path) {
    return is_cpp_source(path) || has_extension(path, {".hpp", ".hh"});
}

bool is_source_file(const std::string& path) {
    return is_cpp_file(path) || path.ends_with(".c");
}

std::string as_operand(const std::string& path) {
    return path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
}

std::vector<std::string> compiler_command(const Dialect& dialect) {
    std::vector<std::string> command = chosen_compiler(dialect.is_cpp);
    if (dialect.is_32_bit) command.emplace_back("-m32");
    extend(command, dialect.flags);
    return command;
}

std::string run_tool(const std::vector<std::string>& command, const std::string& input) {
    const SubprocessResult result = run_subprocess({.arguments = command, .input = input});
    if (result.status == 0) return result.output;
    std::string message = tr("{} failed:", command[0]);
    for (const std::string_view line : split_lines(result.errors)) {
        message += '\n' + printable(line);
    }
    throw Error(message);
}

}  // namespace cutaway::explain
