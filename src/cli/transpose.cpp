// cutaway cache transpose: the Cache Lab's second part.
#include "courses/cache/transpose.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/messages.h"
#include "cli/commands.h"

namespace cutaway::cli {

int transpose_command(const Arguments& arguments) {
    using namespace cachelab;
    constexpr u64 not_given = ~u64{0};
    u64 columns = not_given;
    u64 rows = not_given;
    u64 function = not_given;
    u64 set_bits = 5;
    u64 ways = 1;
    u64 line_bits = 5;
    std::string json;
    Options options("cutaway cache transpose", "cutaway cache transpose examples/cache/trans.c",
                    tr("Scores a trans.c as the Cache Lab does, and shows which elements miss and what evicted them."));
    options.number("-M", columns, tr("Columns of A; without -M and -N, the lab's three sizes"));
    options.number("-N", rows, tr("Rows of A"));
    options.number("--function", function, tr("Look into this registered function, not the submission"));
    options.number("-s", set_bits, tr("Bits of set index (default {})", set_bits));
    options.number("-E", ways, tr("Lines in a set (default {})", ways));
    options.number("-b", line_bits, tr("Bits of block offset (default {})", line_bits));
    options.json(json);
    const std::string file = options.parse_one(arguments, "FILE.c");

    TransposeOptions chosen{Geometry::from_bits(set_bits, ways, line_bits)};
    if (columns != not_given || rows != not_given) {
        if (std::min(columns, rows) == 0 || std::max(columns, rows) > longest_side) {
            throw Error(tr("-M and -N go together, each from 1 to {}", longest_side));
        }
        chosen.shape = {static_cast<u32>(columns), static_cast<u32>(rows)};
    }
    if (function != not_given) chosen.function = std::min<u64>(function, ~u32{0});

    const TransposeResult result = score_transpose(file, chosen);
    if (!json.empty()) write_json(json, to_json(result));
    if (json != "-") fmt::print("{}", render(result, Style::of(stdout)));
    return result.is_correct() ? 0 : 1;
}

}  // namespace cutaway::cli
