// Where HCL plugs into each datapath: the variables that it may read, and the signals that it must define.
#pragma once

#include <map>
#include <vector>

#include "courses/y86/wires.h"

namespace cutaway::y86 {

enum class Datapath : u8 { Seq, SeqPlus, Pipe };

// A cycle alternates between control logic and hardware units. A step is the logic between two units.
enum class Step : u8 {
    SelectPc,
    Identify,
    NeedConstant,
    PredictPc,
    SourceA,
    SourceB,
    AluInputs,
    AluOutputs,
    MemoryInputs,
    MemoryWrite,
    MemoryStatus,
    RegisterPorts,
    Forward,
    Finish,
};
constexpr size_t step_count = static_cast<size_t>(Step::Finish) + 1;

struct Socket {
    std::string name;
    Step step;
    size_t wire;             // the offset in Wires that it drives
    bool is_narrow = false;  // it keeps only 8 bits
};

// In the order of evaluation.
std::vector<Socket> sockets_of(Datapath datapath);

// Both are keyed by the C text that a wordsig or boolsig gives.
std::map<std::string, size_t> variables_of(Datapath datapath);
std::map<std::string, i64> hcl_constants();

// From a name such as "M_valE" to the wire's offset in Wires.
std::map<std::string, size_t> book_names_of(Datapath datapath);

}  // namespace cutaway::y86
