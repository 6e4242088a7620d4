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

// Tunes the whole process for running guests. It changes no result.
void prepare_host_process();

}  // namespace cutaway
