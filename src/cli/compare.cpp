// cutaway compare: runs two programs, builds or machines, and says what changed.

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/run.h"
#include "lenses/summary/comparison.h"

namespace cutaway::cli {
namespace {

struct CompareRequest {
    std::array<std::string, 2> own_options;
    TimingRequest timing;
    bool unfolds_libraries = false;
    std::string json;
};

// One of the two: what it adds to the options that both have, and its PROGRAM [ARGS...].
struct Side {
    Arguments options;
    Arguments words;
};

std::unique_ptr<Options> make_options(CompareRequest& request) {
    auto options =
        std::make_unique<Options>("cutaway compare", "cutaway compare before.c after.c",
                                  tr("Sets two runs side by side, function by function, and says what changed.\n\n"
                                     "  two programs   cutaway compare before.c after.c 256\n"
                                     "  two builds     cutaway compare -a -O0 -b -O2 matmul.c\n"
                                     "  two machines   cutaway compare core-i7 small.toml ./a.out\n"
                                     "  two reports    cutaway compare monday.json today.json"));
    options->text("-a", "OPTIONS", request.own_options[0],
                  tr("Options for A alone, or its compiler flags; there is then one PROGRAM"));
    options->text("-b", "OPTIONS", request.own_options[1], tr("The same for B"));
    request.timing.add_to(*options);
    options->flag("--library", request.unfolds_libraries, tr("List library functions one by one"));
    options->json(request.json);
    return options;
}

bool is_machine(const std::string& word) {
    return word.ends_with(".toml") || std::ranges::count(preset_names(), word) > 0;
}

Side choose_side(size_t side, const CompareRequest& request, const Options& options, const Arguments& words) {
    if (request.own_options != decltype(request.own_options){}) {
        const std::string& own = request.own_options[side];
        return {own.empty() || own.starts_with("--") ? split_words(own) : Arguments{"--cflags=" + own}, words};
    }
    if (words.size() < 2)
        throw Error(tr("name two programs, machines or reports, or use -a and -b. See 'cutaway compare --help'."));
    Arguments rest(words.begin() + 2, words.end());
    if (is_machine(words[0]) || is_machine(words[1])) return {{"--machine=" + words[side]}, rest};
    rest.insert(rest.begin(), words[side]);
    refuse_misplaced_options(options, rest);
    if (rest.size() == 1 || rest[1] != "--") rest.insert(rest.begin() + 1, "--");
    return {{}, rest};
}

// What the two runs have in common.
struct Common {
    Arguments options;
    bool has_separator = false;
    std::shared_ptr<WholeInput> input;
};

RunSummary run_side(Common& common, const Side& side, const CompareRequest& request) {
    constexpr u64 largest_report = 256 << 20;
    Arguments shown = side.options;
    std::ranges::remove_copy(side.words, std::back_inserter(shown), "--");
    const std::string label = join(shown, " ");
    if (!side.words.empty() && side.words[0].ends_with(".json")) {
        return summarise(read_file(side.words[0], largest_report), label, request.unfolds_libraries);
    }

    Arguments arguments = common.options;
    extend(arguments, side.options);
    if (common.has_separator) arguments.emplace_back("--");
    extend(arguments, side.words);
    CompareRequest again;
    const std::unique_ptr<Options> options = make_options(again);
    RunPlan plan = ProgramOptions(*options, {.common_input = &common.input}).parse(arguments);
    RunSummary summary;
    run_silently(std::move(plan), again.timing, [&](const RunReport& report, const SwallowedOutput& output) {
        summary = summarise(to_text(to_json(report)), label, request.unfolds_libraries);
        summary.output_hash = output.hash;
        summary.errors = output.errors.text();
    });
    return summary;
}

}  // namespace

int compare_command(const Arguments& arguments) {
    CompareRequest request;
    const std::unique_ptr<Options> options = make_options(request);
    const ProgramOptions for_both(*options);
    const Arguments words = options->parse_up_to_program(arguments, tr("A B [ARGS...]"));
    if (std::ranges::count(options->outputs(), FileKind::Recording, &NamedOutput::kind) > 0) {
        throw Error(tr("a recording holds one run. Give --record to 'cutaway run', or inside -a or -b."));
    }
    Common common = {{arguments.begin(), arguments.end() - std::ssize(words)}, options->has_separator()};
    if (common.has_separator) common.options.pop_back();

    const std::array sides = {choose_side(0, request, *options, words), choose_side(1, request, *options, words)};
    RunSummary a = run_side(common, sides[0], request);
    RunSummary b = run_side(common, sides[1], request);
    const Comparison comparison = compare(std::move(a), std::move(b));
    if (request.json != "-") {
        fmt::print("{}", render(comparison, {Style::of(stdout), report_width(), request.unfolds_libraries}));
    }
    if (!request.json.empty()) write_json(request.json, comparison);
    return comparison.verdict == Verdict::CouldNotLook ? 1 : 0;
}

}  // namespace cutaway::cli
