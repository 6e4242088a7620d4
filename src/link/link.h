// A linker for x86-64 ELF that follows GNU ld's rules, and can say why it did each thing.
#pragma once

#include "link/explain/explanation.h"
#include "link/options.h"
#include "link/trace.h"
#include "report/diagnostic.h"

namespace cutaway::link {

struct LinkResult {
    bool succeeded = false;
    std::vector<Diagnostic> diagnostics;
    shown::Explanation explanation;  // if the options ask for one; that of a failed link covers the scan
    std::string map;                 // if the options ask for one
    std::string cross_references;    // likewise
};

// Faults of the program being linked become diagnostics. Input that cannot be read throws an Error.
// In either case no file is written, and an older one stays as it was.
LinkResult run_linker(const LinkOptions& options, TraceStreams streams = {});

std::string render_text(const std::vector<Diagnostic>& diagnostics, const Style& style);

}  // namespace cutaway::link
