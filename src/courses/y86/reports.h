// The results of `cutaway y86`, as text for a terminal and as JSON.
#pragma once

#include <cstdio>

#include "base/json.h"
#include "base/terminal.h"
#include "courses/y86/ncopy.h"
#include "courses/y86/processor.h"
#include "courses/y86/program.h"
#include "courses/y86/verify.h"

namespace cutaway::y86 {

std::string render(const RunResult& result, const Style& style);
std::string render(const VerifyResult& result, const Style& style);
std::string render(const NcopyResult& result, const Style& style);

std::string_view key_of(Loss loss);  // its name in JSON
Json to_json(const RunResult& result);
Json to_json(const VerifyResult& result);
Json to_json(const NcopyResult& result);

// The rest gives the standard output of yis, ssim and psim, byte for byte, since the lab's scripts read it.
constexpr u64 lab_step_limit = 10000;

struct LabOptions {
    u64 limit = lab_step_limit;
    int verbosity = 2;
    bool checks_against_isa = false;
};

void run_as_yis(const Program& program, u64 limit, std::FILE* out);

// As ssim or psim, whichever the design is for. The first is printed before the program is loaded.
void print_lab_banner(const Design& design, const LabOptions& options, std::FILE* out);
void run_as_lab_simulator(Processor processor, u64 bytes_loaded, const LabOptions& options, std::FILE* out);

}  // namespace cutaway::y86
