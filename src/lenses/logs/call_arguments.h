// Shows the arguments and results of system calls as strace does.
#pragma once

#include <string>

#include "base/text.h"
#include "inspect/inspector.h"

namespace cutaway {

// A system call that is under way, in words.
struct ShownCall {
    // What the kernel fills in cannot be seen until the call is over, so the placeholder stands for it.
    ShownCall(const Inspector& inspector, const SystemCallEvent& call, const std::string& placeholder);

    std::string text() const { return name + '(' + join(arguments, ", ") + ')'; }

    // The whole line, with the outputs and the result.
    std::string finish(const Inspector& inspector, const SystemCallEvent& call, SystemCallResult result);

    std::string name;
    Words arguments;
};

}  // namespace cutaway
