// Checks a processor design against the instruction set.
#pragma once

#include "courses/y86/expectation.h"
#include "courses/y86/processor.h"
#include "courses/y86/run.h"
#include "courses/y86/test_programs.h"

namespace cutaway::y86 {

struct VerifyOptions {
    bool requires_iaddq = false;  // otherwise iaddq is tested only if the design takes it for an instruction
    u64 seed = 0;
    u64 random_programs = 1000;
};

struct FamilyResult {
    const char* name;  // for tr()
    u64 programs = 0;
    u64 failures = 0;
};

// How a design's final state differs from the instruction set's.
struct Difference {
    std::string place;  // "Stat", "CC", a register or an address
    std::string got;
    std::string wanted;
};

// Where a design first goes wrong on a program that it fails.
struct WrongSignal {
    u64 cycle = 0;
    std::string signal;
    i64 value = 0;
    i64 wanted = 0;
    u64 pc = 0;  // of the instruction that suffers
    std::string hint;
    size_t hcl_line = 0;
    std::string hcl_text;  // the lines of the arm or expression that gave the value
};

// Runs `processor` for at most `limit` steps. Gives nothing if no single signal can be blamed.
std::optional<WrongSignal> diagnose(Processor processor, const std::vector<Expectation>& expectations, u64 limit);

// A failing program that passes if any one line is taken out.
struct Counterexample {
    std::string source;
    std::vector<Difference> differences;
    std::optional<WrongSignal> cause;
    SourceLine victim;  // the instruction at the cause's pc
    std::vector<DiagramRow> diagram;
};

struct VerifyResult {
    std::string processor;
    bool tests_iaddq = false;
    std::vector<FamilyResult> families;
    std::optional<Counterexample> counterexample;
};

VerifyResult verify(const std::shared_ptr<const Design>& design, const VerifyOptions& options);

}  // namespace cutaway::y86
