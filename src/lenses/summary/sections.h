// The parts of the text report. Each is empty when it has nothing to show.
#pragma once

#include "lenses/summary/run_report.h"

namespace cutaway {

std::string render_functions(const RunReport& report, const TextOptions& options);
std::string render_lines(const RunReport& report, const TextOptions& options);
std::string render_processes(const RunReport& report, const TextOptions& options);

// "12.5%". A share too small to show is "<0.1%", never zero.
std::string format_share(u64 part, u64 whole);

}  // namespace cutaway
