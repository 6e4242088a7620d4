// --machine, and the options that change one of its caches or TLBs.
#pragma once

#include "cli/options.h"
#include "machine/machine_file.h"

namespace cutaway::cli {

class HierarchyOptions {
public:
    // Adds the options under a heading of their own.
    explicit HierarchyOptions(Options& options);
    HierarchyOptions(const HierarchyOptions&) = delete;
    HierarchyOptions& operator=(const HierarchyOptions&) = delete;

    // For a command that runs code.
    void add_isa(Options& options);
    std::optional<Isa> given_isa() const { return isa_; }

    // For a command that runs a program. Only `run` has a use for more than one number.
    void add_cores(Options& options);
    const std::vector<u32>& given_cores() const { return cores_; }

    // Both are for after parsing. The second reads the machine file and applies the changes.
    bool are_given() const;
    MachineFile machine() const;

private:
    std::string name_;
    std::optional<Isa> isa_;
    std::vector<u32> cores_;
    std::array<std::string, cache_names.size()> cache_shapes_;
    std::array<std::string, tlb_names.size()> tlb_shapes_;
};

}  // namespace cutaway::cli
