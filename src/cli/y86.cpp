// cutaway y86: programs and processor designs for the book's Y86-64.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/page_options.h"
#include "courses/y86/reports.h"
#include "view/page.h"

namespace cutaway::cli {
namespace {

using namespace y86;

constexpr u64 widest_diagram = 1000;
constexpr u64 most_viewed_steps = 100'000;
constexpr u64 most_random_programs = 100'000;

// The options that every subcommand has: --json, and one operand.
struct Invocation {
    Options options;
    std::string json;

    std::string parse(const Arguments& arguments, const std::string& operand) {
        options.json(json);
        return options.parse_one(arguments, operand);
    }

    template <typename Result>
    void show(const Result& result) const {
        if (!json.empty()) write_json(json, to_json(result));
        if (json != "-") fmt::print("{}", render(result, Style::of(stdout)));
    }
};

int run(const Arguments& arguments) {
    Invocation command{{"cutaway y86 run", "cutaway y86 run examples/y86/sum.ys",
                        tr("Runs a Y86-64 program, and shows which lines cost the pipeline cycles.")}};
    std::string cpu = "pipe";
    RunOptions options;
    command.options.text("--cpu", "NAME", cpu, tr("isa, seq, seq+, pipe-, pipe (the default) or an HCL file"));
    command.options.number("--max-steps", options.limit, tr("Stop after this many cycles (default {})", options.limit));
    command.options.number("--from", options.first_drawn_cycle, tr("Start the diagram at this cycle"));
    command.options.number("--cycles", options.drawn_cycles, tr("Draw this many (default {})", options.drawn_cycles));
    const std::string file = command.parse(arguments, "FILE.ys|FILE.yo");
    if (options.drawn_cycles > widest_diagram) throw Error(tr("--cycles: the limit is {}", widest_diagram));

    const Program program = read_program(file);
    const RunResult result = run_program(program, cpu == "isa" ? nullptr : Design::load(cpu), options);
    command.show(result);
    return result.status == Halted ? 0 : 1;
}

int verify_design(const Arguments& arguments) {
    Invocation command{
        {"cutaway y86 verify", "cutaway y86 verify pipe-full.hcl",
         tr("Checks a design against the instruction set, and names the first signal that goes wrong.")}};
    VerifyOptions options;
    command.options.flag("--iaddq", options.requires_iaddq, tr("Test iaddq even if the design does not know it"));
    command.options.number("--random", options.random_programs,
                           tr("How many random programs to add (default {})", options.random_programs));
    command.options.number("--seed", options.seed, tr("Other random programs"));
    const std::string file = command.parse(arguments, "FILE.hcl");
    if (options.random_programs > most_random_programs)
        throw Error(tr("--random: the limit is {}", most_random_programs));

    const VerifyResult result = verify(Design::load(file), options);
    command.show(result);
    return result.counterexample ? 1 : 0;
}

int ncopy(const Arguments& arguments) {
    Invocation command{{"cutaway y86 ncopy", "cutaway y86 ncopy ncopy.ys --cpu pipe-full.hcl",
                        tr("Gives the Architecture Lab's correctness, length and cycles per element.")}};
    std::string cpu = "pipe";
    u64 seed = 0;
    command.options.text("--cpu", "NAME", cpu, tr("seq, seq+, pipe-, pipe (the default) or an HCL file"));
    command.options.number("--seed", seed, tr("Another pattern of positive elements"));
    const std::string file = command.parse(arguments, "FILE.ys");

    const NcopyResult result = score_ncopy(read_file(file, largest_source), file, Design::load(cpu), seed);
    print_warnings(result.warnings, file);
    command.show(result);
    return result.passes() ? 0 : 1;
}

int print_hcl(const Arguments& arguments) {
    Options options("cutaway y86 hcl", "cutaway y86 hcl pipe > mine.hcl",
                    tr("Prints a standard processor's control logic, to start a design from."));
    const Arguments words = options.parse(arguments, "seq|seq+|pipe-|pipe");
    if (words.size() != 1) throw Error(tr("expected one of seq, seq+, pipe- and pipe"));
    fmt::print("{}", Design::load(words[0])->file().source);
    return 0;
}

}  // namespace

int y86_view_command(const Arguments& arguments) {
    Options options("cutaway y86 view", "cutaway y86 view examples/y86/sum.ys",
                    tr("Draws the datapath in the browser, and steps through a program, forwards and back."));
    std::string cpu = "pipe";
    u64 limit = 10'000;
    options.text("--cpu", "NAME", cpu, tr("seq, seq+, pipe-, pipe (the default) or an HCL file"));
    options.number("--max-steps", limit, tr("Stop after this many cycles (default {})", limit));
    const PageOptions page_options(options);
    const std::string file = options.parse_one(arguments, "FILE.ys|FILE.yo");
    if (limit == 0 || limit > most_viewed_steps) throw Error(tr("--max-steps must be from 1 to {}", most_viewed_steps));
    page_options.show(view::y86_page(file, cpu, limit));
    return 0;
}

int y86_command(const Arguments& arguments) {
    const std::vector<Subcommand> subcommands = {
        {"run", tr("What does this program do, and where do its cycles go?"), run},
        {"view", tr("What happens in the datapath in each cycle?"), y86_view_command},
        {"verify", tr("Is this HCL design correct, and if not, which signal is wrong?"), verify_design},
        {"ncopy", tr("What does this ncopy.ys score in the Architecture Lab?"), ncopy},
        {"hcl", tr("What is the control logic of a standard processor?"), print_hcl}};
    if (const auto status = run_subcommand(subcommands, "cutaway y86 run examples/y86/sum.ys", arguments))
        return *status;
    throw Error(tr("expected run, view, verify, ncopy or hcl after y86, not '{}'", printable(arguments[0])));
}

}  // namespace cutaway::cli
