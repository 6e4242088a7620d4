// `cutaway link`, which takes gcc's options, and the binary under the name `ld`, which takes GNU ld's.
#include "link/link.h"

#include <nlohmann/json.hpp>

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/page_options.h"
#include "cli/progress.h"
#include "inspect/diagnose.h"
#include "link/options.h"
#include "link/read/storage.h"
#include "view/link_page.h"

namespace cutaway::cli {
namespace {

// Standard output is kept for the JSON, if that goes there.
std::FILE* listing_stream(const link::LinkOptions& options) {
    return options.json == "-" ? stderr : stdout;
}

void print_version(const link::LinkOptions& options) {
    std::FILE* stream = listing_stream(options);
    if (options.print_version) fmt::print(stream, "Cutaway ld (compatible with GNU ld)\n");
    if (options.print_emulations) fmt::print(stream, "  Supported emulations:\n   elf_x86_64\n   elf_i386\n");
}

// libtool and CMake search this text for the names of options, and libtool for the line of targets.
void print_ld_help() {
    fmt::print("{}\n\n", tr("Example: gcc -B FOLDER main.o -Wl,--explain, where FOLDER holds this program as 'ld'.\n"
                            "It takes GNU ld's usual options, and --explain, --unfold, --why, --json and "
                            "--no-type-check.\n'cutaway link --help' describes those."));
    const std::string options = join(link::list_ld_options(), " ");
    fmt::print("{}\n", show_paragraph(" ", options, report_width()));
    fmt::print("ld: supported targets: elf64-x86-64 elf32-i386\nld: supported emulations: elf_x86_64 elf_i386\n");
}

void write_map(const link::LinkOptions& options, const link::LinkResult& result) {
    const std::string text = result.map + result.cross_references;
    if (options.map.empty() || options.map == "-") {
        fmt::print(listing_stream(options), "{}", text);
    } else if (result.succeeded) {
        write_file(options.map, text);
    }
}

int link_and_report(const link::LinkOptions& options) {
    print_version(options);
    const link::LinkResult result = link::run_linker(options, {.files = listing_stream(options)});
    if (options.json != "-") {
        const auto render = options.explain ? link::shown::render_explanation : link::shown::render_why;
        fmt::print("{}", render(result.explanation, Style::of(stdout)));
    }
    if (!options.json.empty()) write_json(options.json, json_of(result.explanation));
    write_map(options, result);
    flush_output();
    fmt::print(stderr, "{}", link::render_text(result.diagnostics, Style::of(stderr)));
    if (!result.succeeded && link::is_file(options.output)) {
        fmt::print(stderr, "{}\n", tr("cutaway: {} is left as it was before this link.", printable(options.output)));
    }
    return result.succeeded ? 0 : 1;
}

// Moves the options that gcc does not know out of `arguments`.
Arguments take_own_options(Arguments& arguments) {
    Arguments own;
    Arguments rest;
    for (size_t i = 0; i < arguments.size(); i++) {
        const std::string name = arguments[i].substr(0, arguments[i].find('='));
        const bool has_value = name == "--why" || name == "--json" || name == "--port" || name == "--export";
        const bool is_own = has_value || name == "--explain" || name == "--unfold" || name == "--no-type-check" ||
                            name == "--no-open" || name == "--help" || name == "-h";
        (is_own ? own : rest).push_back(arguments[i]);
        if (has_value && name == arguments[i] && i + 1 < arguments.size()) own.push_back(arguments[++i]);
    }
    arguments = rest;
    return own;
}

int view_link(Arguments arguments) {
    Options options("cutaway link view", "cutaway link view main.c average.c sum.c",
                    tr("Explains a link in the browser. It takes gcc's options too, and writes no program."));
    const PageOptions page_options(options);
    options.parse(take_own_options(arguments), "[gcc's options] FILES...");
    const TemporaryFolder scratch;
    const std::string title = printable(join(arguments, " "));
    page_options.show(view::link_page(title, link::prepare_link(arguments, scratch), scratch));
    return 0;
}

}  // namespace

int link_command(const Arguments& arguments) {
    if (!arguments.empty() && arguments[0] == "view") return view_link({arguments.begin() + 1, arguments.end()});
    link::LinkOptions own;
    bool skips_types = false;
    Options options(
        "cutaway link", "cutaway link --explain main.c sum.c -o sum",
        tr("Links sources, objects and libraries into a program, and says why a link fails. It takes gcc's "
           "options too, such as -o, -l, -static and -shared.\n'cutaway link view FILES' explains it in the browser."));
    options.flag("--explain", own.explain, tr("Show the scan, the layout and each relocation"));
    options.flag("--unfold", own.unfold, tr("Explain the insides of the system's libraries too"));
    options.list("--why", "SYMBOL", own.why, tr("Show the chain of references that brought a symbol in"));
    options.text("--json", "FILE", own.json, tr("Write the diagnoses and the explanation as JSON"));
    options.flag("--no-type-check", skips_types, tr("Do not compare declarations with definitions"));
    Arguments gcc_arguments = arguments;
    options.parse(take_own_options(gcc_arguments), "[gcc's options] FILES...");

    const TemporaryFolder scratch;
    link::LinkOptions chosen = link::prepare_link(gcc_arguments, scratch);
    chosen.explain |= own.explain;
    chosen.unfold |= own.unfold;
    chosen.check_types &= !skips_types;
    extend(chosen.why, own.why);
    if (!own.json.empty()) chosen.json = own.json;
    return link_and_report(chosen);
}

int ld_command(const Arguments& arguments) {
    const link::LinkOptions options = link::parse_ld_arguments(arguments);
    if (options.print_help) {
        print_ld_help();
    } else if (options.print_version && options.inputs.empty()) {
        print_version(options);
    } else {
        return link_and_report(options);
    }
    return 0;
}

}  // namespace cutaway::cli
