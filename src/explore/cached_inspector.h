// An inspector for one machine after another. It keeps the files that it has read, as long as their ids mean the same.
#pragma once

#include "explore/setup.h"
#include "inspect/inspector.h"

namespace cutaway::explore {

class CachedInspector {
public:
    CachedInspector(Runner& runner, Machine machine, FileReader read_source)
        : runner_(runner), machine_(std::move(machine)), read_source_(std::move(read_source)) {}

    // Its own machine becomes a copy of this one. It may then run on until it has the files that `later` has.
    Inspector& show(const Machine& machine, const Machine& later);
    Inspector& show(const Machine& machine) { return show(machine, machine); }

    Runner& runner() { return runner_; }
    Machine& machine() { return machine_; }

private:
    Runner& runner_;
    Machine machine_;
    FileReader read_source_;
    std::vector<std::string> paths_;
    std::optional<Inspector> inspector_;
};

}  // namespace cutaway::explore
