// What the page draws of a loop. web/generate.ts makes the JSON and the page's types from these structs.
#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "base/types.h"

namespace cutaway::timing {

struct Edge {
    size_t from = 0;
    size_t to = 0;
    std::string through;  // a register, or "memory"
    u64 latency = 0;
    bool carried = false;  // `from` is in an earlier iteration
    bool critical = false;
};

// One iteration's instructions in order, and the values that pass between them.
struct DataFlow {
    std::vector<size_t> nodes;  // places in LoopReport::instructions
    std::vector<Edge> edges;
};

// One instruction of a few real iterations. Cycles count from the first dispatch.
struct PipelineRow {
    size_t code = 0;  // its place in LoopReport::instructions
    size_t iteration = 0;
    u64 dispatch = 0;
    u64 load_issue = 0;  // without a load, these two are the same as `dispatch`
    u64 loaded = 0;
    u64 issue = 0;
    u64 complete = 0;
    u64 retire = 0;
    bool missed = false;
    bool mispredicted = false;
    std::vector<size_t> inputs;  // earlier rows
};

template <typename Answer>
Json json_of(const Answer& answer);

}  // namespace cutaway::timing
