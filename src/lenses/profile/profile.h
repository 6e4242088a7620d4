// Where a run's costs fell, by function and by source line. The engine counts by instruction address as it runs;
// names are looked up only here, afterwards.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "inspect/inspector.h"

namespace cutaway {

// What some instructions cost on the out-of-order core, when a run is timed.
struct CoreCosts {
    u64 instructions = 0;
    u64 cycles = 0;
    u64 mispredictions = 0;
    u64 branch_stalls = 0;  // these two are parts of the cycles
    u64 memory_stalls = 0;

    CoreCosts& operator+=(const CoreCosts& other) { return add(other, 1); }
    CoreCosts& operator-=(const CoreCosts& other) { return add(other, ~u64{0}); }

private:
    CoreCosts& add(const CoreCosts& other, u64 times) {
        instructions += times * other.instructions;
        cycles += times * other.cycles;
        mispredictions += times * other.mispredictions;
        branch_stalls += times * other.branch_stalls;
        memory_stalls += times * other.memory_stalls;
        return *this;
    }
};

// Its costs leave out those of the functions that it calls.
struct FunctionCosts {
    std::string name;
    std::string binary;
    bool is_users = false;
    u64 calls = 0;
    Costs costs;
    CoreCosts core;
    u64 cycles = 0;  // the core's if the run was timed, and otherwise those of `costs`

    CodePlace start;
    std::map<SourceLine, Costs> lines;  // without columns; what has no line is under the empty one
    std::map<SourceLine, CoreCosts> core_lines;
};

struct LineCosts {
    SourcePlace source;
    std::string function;  // the one that spent most there
    Costs costs;
    CoreCosts core;
    u64 cycles = 0;
};

// Both lists have the costliest first. The profile must not outlive its inspector.
struct Profile {
    std::vector<FunctionCosts> functions;
    std::vector<LineCosts> lines;  // the user's own
};

struct ProfileOptions {
    // Otherwise the system's shared libraries are never opened, and count as one function without a name.
    bool names_library_functions = true;
    const std::map<CodeOrigin, CoreCosts>* core_costs = nullptr;  // of a timed run, by instruction
};

// Takes the engine's counts, so the next profile starts from nothing.
Profile take_profile(Engine& engine, Inspector& inspector, const ProfileOptions& options = {});

// The line that an instruction's costs go to: the user's if it serves one, otherwise the library's, if that is known.
SourceLine line_to_charge(const CodePlace& place);

// Where the function around a place starts. All of a file's code outside any function counts as one, at address 0.
CodePlace start_of_function(const CodePlace& place);

}  // namespace cutaway
