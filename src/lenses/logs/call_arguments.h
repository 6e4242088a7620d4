// Shows the arguments and results of system calls as strace does.
#pragma once

#include <string>

#include "inspect/inspector.h"

namespace cutaway {

// Whether the kernel fills it in, so that there is nothing to see until the call is over.
bool is_output(ArgumentKind kind);

// `result` matters only for an output.
std::string show_argument(const Inspector& inspector, const SystemCallEvent& call, size_t index, i64 result = 0);

std::string show_result(const SystemCallEvent& call, SystemCallResult result);

}  // namespace cutaway
