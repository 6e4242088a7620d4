// A schedule in words.
#pragma once

#include "explore/cached_inspector.h"
#include "explore/route.h"
#include "inspect/diagnose.h"

namespace cutaway::explore {

struct Story {
    struct Part {
        std::string who;
        std::vector<std::string> actions;
    };

    std::vector<std::string> summary;      // a sentence for each preemption, or one for the order if there is none
    std::vector<std::string> held_stores;  // the sentences of the summary that tell of those
    std::vector<Part> parts;               // one for each segment
};

// A look at the machine once it has taken so many steps, when this thread is about to take the next.
struct Probe {
    u64 step = 0;
    Pid thread{};
    std::function<void(Inspector&, const ThreadView&)> look;
};

struct ToldRun {
    Story story;
    std::vector<Diagnostic> faults;
};

// Replays the route, from `start`. Probes are in order, and may lie beyond its end.
ToldRun tell_run(CachedInspector& cached, const Machine& start, const Route& route, const Knowledge& knowledge,
                 const std::vector<Probe>& probes);

// In quotes, with escapes as in C.
std::string quote_output(std::string_view text, size_t width);

}  // namespace cutaway::explore
