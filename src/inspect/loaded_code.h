// The ELF files whose code a process has mapped.
#pragma once

#include <vector>

#include "inspect/inspector.h"

namespace cutaway {

// A file's code, as one process has it.
struct LoadedCode {
    Binary* binary = nullptr;
    u64 bias = 0;  // what the loader added to its addresses

    VirtAddr place(LinkAddr address) const { return VirtAddr(address.value + bias); }
};

// The program and the user's own libraries, and on request the system's libraries too.
std::vector<LoadedCode> loaded_code(Inspector& inspector, Pid process, bool with_system_libraries = false);

}  // namespace cutaway
