// What the program calls the byte at an address.
#pragma once

#include "inspect/inspector.h"

namespace cutaway {

struct NamedVariable {
    std::string name;   // as "jobs[2].state" or "account->balance"; empty if it has none
    std::string types;  // the names of its type and of those that hold it
    bool is_part = false;
};

// Pointers in this thread's innermost frames, and then global ones, lend their names to what they point at.
NamedVariable name_variable(Inspector& inspector, const ThreadView& thread, VirtAddr address);

}  // namespace cutaway
