// An exploration as text and as JSON.
#pragma once

#include "explore/explore.h"

namespace cutaway::explore {

struct ReportOptions {
    TextOptions text;
    bool tells_outputs = false;  // step by step
    std::string replayed;        // what follows the schedule in a command that replays it
};

std::string render(const Exploration& result, const ReportOptions& options);

std::string_view name_of(Cut cut);

// Whole sentences: what was searched, and what was left out.
std::vector<std::string> describe_coverage(const Exploration& result);

Json to_json(const Exploration& result);

}  // namespace cutaway::explore
