// Lets the page search as 'cutaway explore' does, and follow any schedule that it finds.
#pragma once

#include "explore/setup.h"
#include "program/source_files.h"
#include "view/page.h"

namespace cutaway::view {

struct OutcomeOptions {
    // Of the program as it is now, which the user may have edited.
    std::function<explore::Setup()> setup;
    FileReader read_source;

    // The schedule that the page's next run should follow; empty for none.
    std::shared_ptr<std::string> schedule;
};

void add_outcomes(Page& program_page, const OutcomeOptions& options);

}  // namespace cutaway::view
