// csim, with the flags and exit statuses of the Cache Lab's reference simulator.
#include "courses/cache/csim.h"

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/messages.h"
#include "cli/commands.h"

namespace cutaway::cli {
namespace {

int print_usage() {
    fmt::print("Usage: csim [-hv] -s <num> -E <num> -b <num> -t <file>\n");
    fmt::print("{}\n", tr("  -h         Show this help\n"
                          "  -v         Say what each access does\n"
                          "  -s <num>   Bits of set index; 0 for a fully associative cache\n"
                          "  -E <num>   Lines in a set\n"
                          "  -b <num>   Bits of block offset\n"
                          "  -t <file>  The trace; - for standard input"));
    return 0;
}

// Nothing for an option that is missing, or is no number from 0 up.
std::optional<u64> number(const ShortOptions& given, const std::string& name) {
    if (!given.has(name)) return std::nullopt;
    const char* text = given.values.at(name).c_str();
    char* end = nullptr;
    const long long value = std::strtoll(text, &end, 10);
    return end == text || value < 0 ? std::nullopt : std::optional<u64>(value);
}

}  // namespace

int csim_tool(const Arguments& arguments) {
    using namespace cachelab;
    const std::optional<ShortOptions> given = parse_short_options("csim", arguments, "hvs:E:b:t:", {});
    if (!given || given->has("h")) return print_usage();
    const std::optional<u64> set_bits = number(*given, "s");
    const std::optional<u64> line_bits = number(*given, "b");
    const u64 ways = number(*given, "E").value_or(0);
    if (!set_bits || !line_bits || ways == 0 || !given->has("t")) {
        fmt::print("csim: Missing required command line argument\n");
        return print_usage();
    }
    try {
        const Geometry geometry = Geometry::from_bits(*set_bits, ways, *line_bits);
        TraceReader trace(given->values.at("t"), {});
        const CsimResult result = run_csim(trace, geometry, given->has("v") ? Commentary::Verbose : Commentary::None);
        fmt::print("{}", result.summary());
        write_file(".csim_results", result.results_file());
    } catch (const Error& error) {
        fmt::print(stderr, "{}\n", error.what());  // without Cutaway's name, as the lab's tool has it
        return 1;
    }
    return 0;
}

}  // namespace cutaway::cli
