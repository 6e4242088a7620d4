#include "support/project.h"

namespace cutaway::test {

std::filesystem::path project_file(const std::filesystem::path& relative) {
    return CUTAWAY_SOURCE_DIR / relative;
}

std::string project_text(const std::filesystem::path& relative) {
    return read_file(project_file(relative), 1 << 20);
}

std::string refusal_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "it was accepted";
}

std::filesystem::path cutaway_binary() {
    return std::filesystem::path(CUTAWAY_BINARY_DIR) / "cutaway";
}

std::filesystem::path Workspace::write(const std::string& name, std::string_view content) const {
    write_file(path() / name, content);
    return path() / name;
}

std::string Workspace::read(const std::string& name) const {
    return read_file(path() / name, u64{1} << 30);
}

std::filesystem::path Workspace::build(const std::filesystem::path& source,
                                       const std::vector<std::string>& flags) const {
    return compile(source.extension() == ".cpp" ? "g++" : "gcc", source, flags);
}

std::filesystem::path Workspace::build_with_clang(const std::filesystem::path& source,
                                                  const std::vector<std::string>& flags) const {
    return compile(source.extension() == ".cpp" ? "clang++-19" : "clang-19", source, flags);
}

std::filesystem::path Workspace::compile(const std::string& compiler, const std::filesystem::path& source,
                                         const std::vector<std::string>& flags) const {
    auto program = path() / source.stem();
    std::vector<std::string> command = {compiler, "-w", source, "-o", program};
    extend(command, flags);
    const SubprocessResult result = run(command);
    if (result.status != 0) throw Error(result.errors);
    return program;
}

SubprocessResult Workspace::run(const std::vector<std::string>& arguments, const std::string& input) const {
    std::vector<std::string> command = {"setsid", "--wait", "timeout", "--signal=KILL", "300", "env", "LC_ALL=C"};
    extend(command, arguments);
    return run_subprocess({.arguments = command, .folder = path(), .input = input});
}

SubprocessResult Workspace::cutaway(std::vector<std::string> arguments, const std::string& input) const {
    arguments.insert(arguments.begin(), cutaway_binary());
    return run(arguments, input);
}

SubprocessResult Workspace::shell(const std::string& script) const {
    return run({"bash", "-c", "PATH=$0:$PATH\n" + script, cutaway_binary().parent_path()});
}

}  // namespace cutaway::test
