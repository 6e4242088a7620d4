// The CPU that commands use: one with the accelerator plugged in, unless that is turned off or was left out of the
// build.
#pragma once

#include "cpu/cpu.h"

namespace cutaway {

struct EngineOptions {
    bool compiles = true;
    AcceleratorOptions accelerator;
};

class Engine : public Cpu {
public:
    explicit Engine(const EngineOptions& options = {});
};

}  // namespace cutaway
