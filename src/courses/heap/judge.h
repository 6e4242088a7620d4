// Verdicts, figures and a score for an allocator on some traces.
#pragma once

#include "base/json.h"
#include "courses/heap/replay.h"

namespace cutaway::heap {

struct Judgement {
    const Trace* trace = nullptr;
    std::optional<Fault> fault;
    std::optional<Fault> warning;
    Costs costs;
    u64 heap_bytes = 0;      // at the end
    u64 overhead_bytes = 0;  // when the most was live

    Verdict verdict() const { return fault ? fault->verdict : Verdict::Ok; }

    // Shares of the heap, which add up to 1.
    double utilisation() const { return share(trace->peak_bytes); }
    double internal_fragmentation() const { return share(overhead_bytes); }
    double external_fragmentation() const { return share(heap_bytes - trace->peak_bytes - overhead_bytes); }

private:
    double share(u64 bytes) const { return heap_bytes != 0 ? static_cast<double>(bytes) / heap_bytes : 0; }
};

Judgement judge(const Allocator& allocator, const Trace& trace, const ReplayOptions& options, const Printer& printer);

// Adds the hint to try --m32 to a fault that looks like that of a pointer kept in four bytes.
void consider_32_bits(Judgement& judgement, const Allocator& allocator, const ReplayOptions& options);

// A figure earns nothing up to `floor`, all of `points` from `ceiling`, and in proportion between them.
struct Scale {
    double points = 0;
    double floor = 0;
    double ceiling = 1;

    double points_for(double figure) const;
};

// These are the classic lab's, whose 600,000 requests a second are here those of a 1 GHz machine.
struct Scoring {
    Scale utilisation{60, 0, 1};
    Scale throughput{40, 0, 600};
};

struct Report {
    const Allocator* allocator = nullptr;
    std::string machine;
    Scoring scoring;
    std::vector<Judgement> judgements;

    bool is_correct() const;
    double mean(double (Judgement::*figure)() const) const;  // over the traces that count for utilisation
    double throughput() const;                               // in requests for each million cycles
    double utilisation_points() const;
    double throughput_points() const { return is_correct() ? scoring.throughput.points_for(throughput()) : 0; }
};

std::string render(const Report& report, const TextOptions& options);
Json to_json(const Report& report);

// Brings a new replay to where the one that failed began.
using Preparation = std::function<void(Replay& replay)>;

// Adds to the fault's diagnosis which request it came in, and which line wrote the bytes that matter.
void explain(Fault& fault, const Allocator& allocator, const Trace& trace, const ReplayOptions& options,
             const Preparation& prepare);

}  // namespace cutaway::heap
