// Scores part C of the Architecture Lab. ncopy(src, dst, len) copies words and returns how many are positive.
#pragma once

#include "courses/y86/run.h"

namespace cutaway::y86 {

constexpr u64 ncopy_length_limit = 1000;
constexpr u64 longest_timed_copy = 64;
constexpr double ncopy_full_marks = 60;

struct NcopyRun {
    u64 elements = 0;
    u64 cycles = 0;
    std::string fault;  // empty if the copy is correct, on the instruction set and on the design
};

struct NcopyResult {
    std::string processor;
    u64 bytes = 0;
    std::vector<NcopyRun> runs;
    double average_cpe = 0;  // the mean of cycles per element, over 1 to 64 elements
    Losses lost{};           // in those runs together
    double points = 0;       // none for code that is wrong or too long
    std::vector<Diagnostic> warnings;

    const NcopyRun* first_failure() const;
    bool passes() const { return first_failure() == nullptr && bytes <= ncopy_length_limit; }
};

// `seed` chooses which elements are positive. Throws an Error if the source does not assemble or has no ncopy.
NcopyResult score_ncopy(std::string_view source, const std::string& file, const std::shared_ptr<const Design>& design,
                        u64 seed);

}  // namespace cutaway::y86
