// cutaway doctor: tries each outside program that Cutaway calls on, and says how to get those that do not work.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "cli/commands.h"
#include "report/layout.h"

namespace cutaway::cli {
namespace {

struct Need {
    std::string name;
    std::string purpose;
    std::string package;  // Debian's and Ubuntu's
    Arguments trial;
    bool is_essential = false;
    bool works = false;
};

Arguments compiler_trial(bool is_cpp, const Arguments& flags) {
    Arguments trial = chosen_compiler(is_cpp);
    extend(trial, flags);
    return trial;
}

std::vector<Need> needs() {
    return {
        {"gcc", tr("compiling C and assembly sources"), "build-essential", compiler_trial(false, {"-xc", "-"}), true},
        {"g++", tr("compiling C++ sources"), "g++", compiler_trial(true, {"-xc++", "-"})},
        {"gcc -m32", tr("32-bit programs"), "gcc-multilib", compiler_trial(false, {"-m32", "-xc", "-"})},
        {"g++ -m32", tr("32-bit C++ programs"), "g++-multilib", compiler_trial(true, {"-m32", "-xc++", "-"})},
        {"gdb", "cutaway debug", "gdb", {"gdb", "--version"}},
        {"clang-19", tr("reading C, in explain and cs107"), "clang-19", {"clang-19", "--version"}},
        {"objdump", "cutaway explain build", "binutils", {"objdump", "--version"}},
        {"xdg-open", tr("opening pages in the browser"), "xdg-utils", {"xdg-open", "--version"}},
        {"parallel", tr("grading on several machines"), "parallel", {"parallel", "--version"}},
    };
}

bool passes(const Arguments& trial) {
    const TemporaryFolder folder;
    const std::string source = "#include <errno.h>\nint main(void) { return errno; }\n";
    try {
        return run_subprocess({.arguments = trial, .folder = folder.path(), .input = source}).status == 0;
    } catch (const Error&) {
        return false;
    }
}

Json need_to_json(const Need& need) {
    return {{"name", need.name}, {"works", need.works}, {"package", need.package}};
}

std::string render(const std::vector<Need>& tried, const Style& style) {
    Table table({{tr("Program")}, {tr("State")}, {tr("Needed for")}});
    Arguments packages;
    for (const Need& need : tried) {
        table.add_row({need.name, need.works ? style.good(tr("works")) : style.bad(tr("missing")), need.purpose});
        if (!need.works) packages.push_back(need.package);
    }
    const std::string advice = packages.empty() ? tr("Nothing is missing.")
                                                : tr("On Debian or Ubuntu, this gets what is missing:") +
                                                      fmt::format("\n  sudo apt install {}", fmt::join(packages, " "));
    return table.render(style) + "\n" + advice + "\n";
}

}  // namespace

int doctor_command(const Arguments& arguments) {
    std::string json;
    Options options("cutaway doctor", "cutaway doctor",
                    tr("Tries the programs that Cutaway calls on, and says how to get those that are missing."));
    options.json(json);
    if (!options.parse(arguments, "").empty()) throw Error(tr("doctor takes only options"));

    std::vector<Need> tried = needs();
    for (Need& need : tried) {
        need.works = passes(need.trial);
    }
    if (!json.empty()) write_json(json, {{"tools", transformed(tried, need_to_json)}});
    if (json != "-") fmt::print("{}", render(tried, Style::of(stdout)));
    return std::ranges::any_of(tried, [](const Need& need) { return need.is_essential && !need.works; }) ? 1 : 0;
}

}  // namespace cutaway::cli
