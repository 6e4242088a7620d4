// cutaway cache: what a cache, or a whole machine, makes of a memory trace.
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/hierarchy_options.h"
#include "courses/cache/reports.h"

namespace cutaway::cli {
namespace {

using namespace cachelab;

constexpr u64 not_given = ~u64{0};

struct CacheRequest {
    std::string trace;
    TraceOptions reading;
    u64 set_bits = not_given;
    u64 ways = not_given;
    u64 line_bits = not_given;
    bool is_verbose = false;
    bool explains = false;
    bool classifies = false;
    bool sweeps = false;
    SweepOptions sweep = {{1 << 10, 2 << 10, 4 << 10, 8 << 10, 16 << 10, 32 << 10, 64 << 10}, {1, 2, 4, 8}, {64}};
    std::string svg;
    std::string json;

    bool has_geometry() const { return set_bits != not_given || ways != not_given || line_bits != not_given; }
};

std::vector<u64> parse_list(const std::string& text) {
    std::vector<u64> values = parse_sizes(text);
    if (values.empty() || contains(values, 0U))
        throw Error(tr("'{}' is not a list such as 1,2,4 or 16K,32K", printable(text)));
    return values;
}

void add_options(Options& options, CacheRequest& request) {
    const auto take_format = [&request](const std::string& name) {
        request.reading.format = parse_trace_format(name);
        if (!request.reading.format) throw Error(tr("expected lackey, cmu, din or xdin, not '{}'", printable(name)));
    };
    const auto list_into = [&request](std::vector<u64>& values) {
        return [&request, &values](const std::string& text) {
            values = parse_list(text);
            request.sweeps = true;
        };
    };
    options.text("-t,--trace", "FILE", request.trace, tr("The trace; - for standard input"));
    options.value("--format", "NAME", take_format, tr("lackey, cmu, din or xdin (default: by its first lines)"));
    options.json(request.json);
    options.heading(tr("One cache, as in the Cache Lab"));
    options.number("-s", request.set_bits, tr("Bits of set index; 0 for a fully associative cache"));
    options.number("-E", request.ways, tr("Lines in a set"));
    options.number("-b", request.line_bits, tr("Bits of block offset"));
    options.flag("-v", request.is_verbose, tr("Say what each access does, in csim's words"));
    options.flag("--explain", request.explains, tr("Give each access's tag, set, offset, kind of miss and victim"));
    options.heading(tr("Many caches"));
    options.flag("--sweep", request.sweeps, tr("Tabulate the miss rate; each option below implies it"));
    options.value("--sizes", "LIST", list_into(request.sweep.sizes), tr("Default 1K,2K,4K,8K,16K,32K,64K"));
    options.value("--ways", "LIST", list_into(request.sweep.ways), tr("Default 1,2,4,8"));
    options.value("--lines", "LIST", list_into(request.sweep.lines), tr("Line sizes; default 64"));
    options.output("--svg", "FILE", FileKind::Picture, request.svg, tr("Plot it too"));
}

template <typename Result>
int show(const Result& result, const CacheRequest& request) {
    if (!request.json.empty()) write_json(request.json, to_json(result));
    if (request.json != "-") fmt::print("{}", render(result, Style::of(stdout)));
    return 0;
}

Geometry choose_geometry(const CacheRequest& request, const HierarchyConfig& machine) {
    if (request.has_geometry()) {
        if (request.set_bits == not_given || request.ways == not_given || request.line_bits == not_given) {
            throw Error(tr("-s, -E and -b go together; give all three"));
        }
        return Geometry::from_bits(request.set_bits, request.ways, request.line_bits);
    }
    const std::optional<CacheConfig>& l1d = machine.caches[L1d];
    if (!l1d) throw Error(tr("the machine has no l1d to explain; give -s, -E and -b"));
    return Geometry::from_sizes(l1d->size, l1d->ways, l1d->line);
}

void check(const CacheRequest& request, bool describes_machine) {
    const bool comments = request.is_verbose || request.explains;
    if (request.sweeps && (request.has_geometry() || comments || describes_machine)) {
        throw Error(tr("a sweep makes its own caches; describe them with --sizes, --ways and --lines alone"));
    }
    if (request.has_geometry() && describes_machine)
        throw Error(tr("give either -s, -E and -b, or the machine's options"));
    if (comments && request.json == "-") throw Error(tr("-v and --explain need standard output; give --json a file"));
}

}  // namespace

int cache_command(const Arguments& arguments) {
    if (!arguments.empty() && arguments[0] == "transpose") {
        return transpose_command({arguments.begin() + 1, arguments.end()});
    }
    CacheRequest request;
    Options options("cutaway cache", "cutaway cache -s 4 -E 1 -b 4 -t yi.trace --explain",
                    tr("Runs a memory trace through one cache, many caches, or by default the whole machine.\n"
                       "'cutaway cache transpose trans.c' scores the Cache Lab's second part."));
    add_options(options, request);
    const HierarchyOptions machine_options(options);
    options.flag("--classify", request.classifies, tr("Split misses into cold, conflict and capacity"));
    Arguments traces = options.parse(arguments, "[TRACE]");
    if (!request.trace.empty()) traces.push_back(request.trace);
    if (traces.size() != 1) throw Error(tr("name one trace, or - for standard input. See 'cutaway cache --help'."));
    request.trace = traces[0];
    request.sweeps = request.sweeps || !request.svg.empty();
    check(request, machine_options.are_given() || request.classifies);

    HierarchyConfig machine = machine_options.machine().hierarchy;
    const bool uses_one_cache = request.has_geometry() || request.is_verbose || request.explains;
    request.reading.keeps_fetches = !uses_one_cache && !request.sweeps;
    TraceReader trace(request.trace, request.reading);
    if (request.sweeps) {
        const SweepResult result = sweep(trace, request.sweep);
        if (!request.svg.empty()) write_file(request.svg, plot_as_svg(result));
        return show(result, request);
    }
    if (uses_one_cache) {
        Commentary commentary = request.is_verbose ? Commentary::Verbose : Commentary::None;
        if (request.explains) commentary = Commentary::Explained;
        return show(run_csim(trace, choose_geometry(request, machine), commentary), request);
    }
    machine.classify_misses = request.classifies;
    return show(replay_on_hierarchy(trace, machine), request);
}

}  // namespace cutaway::cli
