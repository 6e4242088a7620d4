// What `run --timing` adds to the report: the hot loops, and what limits each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/diagnose.h"
#include "lenses/profile/profile.h"
#include "lenses/timing/pictures.h"

namespace cutaway::timing {

class TimingLens;

enum class Limit : u8 { Latency, Throughput, Memory, Branches, Unknown };

struct ShownInstruction {
    VirtAddr address;
    std::string assembly;
    std::string function;
    SourcePlace source;
};

struct LoopReport {
    ShownInstruction place;
    bool is_users = false;
    u64 iterations = 0;
    u64 entries = 0;
    CoreCosts costs;

    // In cycles an iteration. They are not known if no two iterations in a row were sampled.
    std::optional<double> latency_bound;
    std::optional<double> throughput_bound;
    Limit limit = Limit::Unknown;
    std::string explanation;
    std::string help;

    std::vector<ShownInstruction> instructions;
    DataFlow data_flow;
    std::vector<PipelineRow> pipeline;

    double per_iteration(u64 total) const { return static_cast<double>(total) / static_cast<double>(iterations); }
};

struct TimingReport {
    std::vector<std::string> only;
    std::vector<std::string> unknown_functions;  // of those
    CoreCosts totals;
    u64 branches = 0;
    u64 dram_reads = 0;
    u64 dram_row_hits = 0;
    u64 dram_prefetched = 0;

    std::map<std::string, u64> guessed;  // how often each instruction without a timing entry ran
    u32 guessed_latency = 0;

    std::vector<LoopReport> loops;  // costliest first
    std::map<CodeOrigin, CoreCosts> by_instruction;
};

TimingReport make_report(TimingLens& lens, Inspector& inspector);

// What the figures do not include, in one sentence.
std::string describe_omissions();
std::string describe_unknown(const std::string& function);

// The parts of the text report.
std::string render_totals(const TimingReport& report, u64 all_instructions, const TextOptions& options);
std::string render_loops(const TimingReport& report, const TextOptions& options);

// The pictures are the data-flow graphs and the pipeline rows.
Json to_json(const TimingReport& report, bool has_pictures);

}  // namespace cutaway::timing
