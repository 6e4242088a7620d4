// A whole computer: hardware, and a kernel that runs on it. It is a value: a copy is cheap, and runs on exactly as the
// original does.
#pragma once

#include <memory>

#include "kernel/inspect.h"
#include "kernel/options.h"
#include "machine/engine.h"

namespace cutaway {

struct MachineOptions {
    Isa isa = Isa::V3;
    u32 cores = 1;
    HierarchyConfig hierarchy;
    std::array<std::optional<CacheConfig>, cache_names.size()> advertised_caches;  // what cpuid reports
    u64 ram_bytes = u64{4} << 30;
    KernelOptions kernel;
    bool needs_caches = false;  // it is to repeat a run whose cores kept in step by their cycles
};

// A machine without caches runs faster. The guest cannot tell, except that its threads may interleave differently.
MachineOptions without_caches(MachineOptions options);

// A launch with Cutaway's own environment, folder and user. `arguments` starts with the program's name.
Launch launch_as_user(std::string path, std::vector<std::string> arguments);

class Machine {
public:
    // Loads the program. Throws an Error that names the file and the cause if it cannot be run.
    Machine(const MachineOptions& options, const Launch& launch, Host& host);

    Machine(const Machine& other);
    Machine(Machine&& other) noexcept;
    Machine& operator=(const Machine& other);
    Machine& operator=(Machine&& other) noexcept;
    ~Machine();

    // Runs up to `instructions` more. However a run is cut into calls, it is the same run.
    Outcome run(Engine& engine, Host& host, Observer& observer, u64 instructions = ~u64{0});

    // For when the run is over, however it ended: writes to the host's files what is still only in shared mappings.
    // Throws an Error if the host does not take it.
    void save_mapped_files(Host& host) const;

    const Hardware& hardware() const { return *hardware_; }
    Hardware& hardware() { return *hardware_; }

    // For the questions of kernel/inspect.h, or to take the steps of kernel/step.h in an order of one's own.
    const Kernel& kernel() const { return *kernel_; }
    Kernel& kernel() { return *kernel_; }

private:
    // The kernel refers to the hardware, so neither changes its address when the machine is moved.
    std::unique_ptr<Hardware> hardware_;
    std::unique_ptr<Kernel> kernel_;
};

}  // namespace cutaway
