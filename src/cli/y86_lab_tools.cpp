// yas, yis, ssim and psim, with the flags and exit statuses that the Architecture Lab's scripts rely on.
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/commands.h"
#include "courses/y86/program.h"
#include "courses/y86/reports.h"

namespace cutaway::cli {
namespace {

using namespace y86;

// As in the lab's tools, what is no number counts as 0.
u64 parse_limit(const std::string& word) {
    return std::max(0LL, std::strtoll(word.c_str(), nullptr, 10));
}

std::optional<Program> load(const std::string& path) {
    LoadedListing loaded = load_listing(read_file(path, largest_source));
    for (const SourceError& error : loaded.errors) {
        fmt::print(stderr, "{}\n{}\n", error.lab_message, render_in_file(error.diagnostic, path));
    }
    if (!loaded.errors.empty() || loaded.program.bytes_loaded == 0) return std::nullopt;
    return std::move(loaded.program);
}

int print_simulator_usage(const std::string& tool) {
    fmt::print("Usage: {} [-htg] [-l m] [-v n] [--hcl FILE] file.yo\n", tool);
    fmt::print("{}\n",
               tr("Without a file, the program is read from standard input.\n"
                  "   -h          Show this help\n"
                  "   -l m        Stop after m steps (default 10000)\n"
                  "   -v n        Print 0: the least, 1: the final state, 2: every cycle (default)\n"
                  "   -t          Check the result against the instruction set\n"
                  "   --hcl FILE  Take the control logic from FILE (default $CUTAWAY_HCL, or the standard one)"));
    return 0;
}

int simulate(const std::string& tool, const Arguments& arguments) {
    const bool is_pipelined = tool == "psim";
    const std::optional<ShortOptions> given = parse_short_options(tool, arguments, "htgl:v:", {"hcl"});
    if (!given || given->has("h") || given->operands.size() > 1) return print_simulator_usage(tool);
    if (given->has("g")) throw Error(tr("{} has no window. 'cutaway y86 run' draws the pipeline.", tool));

    LabOptions options{.checks_against_isa = given->has("t")};
    if (given->has("l")) options.limit = parse_limit(given->values.at("l"));
    if (given->has("v")) {
        const long verbosity = std::strtol(given->values.at("v").c_str(), nullptr, 10);
        if (verbosity < 0 || verbosity > 2) {
            fmt::print("Invalid verbosity {}\n", verbosity);
            return print_simulator_usage(tool);
        }
        options.verbosity = verbosity;
    }

    std::string hcl = variable_or("CUTAWAY_HCL", is_pipelined ? "pipe" : "seq");
    if (given->has("hcl")) hcl = given->values.at("hcl");
    const std::shared_ptr<const Design> design = Design::load(hcl);
    if ((design->datapath() == Datapath::Pipe) != is_pipelined) {
        throw Error(tr("{}: this design is for {}, not {}", printable(hcl), is_pipelined ? "ssim" : "psim", tool));
    }

    print_lab_banner(*design, options, stdout);
    const std::optional<Program> program = load(given->operands.empty() ? "/dev/stdin" : given->operands[0]);
    if (!program) {
        fmt::print(stderr, "No lines of code found\n");
        return 1;
    }
    run_as_lab_simulator(Processor(design, program->image), program->bytes_loaded, options, stdout);
    return 0;
}

}  // namespace

int yas_tool(const Arguments& arguments) {
    if (arguments.empty() || arguments[0].starts_with('-') || !arguments[0].ends_with(".ys")) {
        fmt::print("Usage: yas file.ys\n");
        return 0;
    }
    const std::string& source = arguments[0];
    const Assembly assembly = assemble(read_file(source, largest_source));
    for (const SourceError& error : assembly.errors) {
        const Diagnostic& place = error.diagnostic;
        fmt::print(stderr, "Error on line {0}: {1}\nLine {0}, Byte 0x{2:04x}: {3}\n{4}\n", place.line.number,
                   error.lab_message, error.address, place.line.text, render_in_file(place, source));
    }
    print_warnings(assembly.warnings, source);
    const std::string object = source.substr(0, source.rfind('.')) + ".yo";
    check_output(object, FileKind::Y86Object, arguments);
    write_file(object, assembly.listing);
    return assembly.errors.empty() ? 0 : 1;
}

int yis_tool(const Arguments& arguments) {
    if (arguments.empty() || arguments.size() > 2) {
        fmt::print("Usage: yis code_file [max_steps]\n");
        return 0;
    }
    const std::optional<Program> program = load(arguments[0]);
    if (!program) {
        fmt::print("Exiting\n");
        return 1;
    }
    run_as_yis(*program, arguments.size() == 2 ? parse_limit(arguments[1]) : lab_step_limit, stdout);
    return 0;
}

int ssim_tool(const Arguments& arguments) {
    return simulate("ssim", arguments);
}

int psim_tool(const Arguments& arguments) {
    return simulate("psim", arguments);
}

}  // namespace cutaway::cli
