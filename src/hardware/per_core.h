// A part of the hardware that each core has one of, such as its L1 caches.
//
// The cores take turns (kernel/process/cores.cpp), so at any moment one of them is running. A core gets its part when
// it first runs, so a program with one thread pays for one core.
#pragma once

#include <optional>
#include <vector>

#include "base/types.h"

namespace cutaway {

constexpr u32 most_cores = 64;
using CoreSet = u64;  // a bit for each

constexpr CoreSet only_core(u32 core) {
    return CoreSet{1} << core;
}

template <typename Part>
class PerCore {
public:
    PerCore(u32 cores, Part first) : parts_(cores) { parts_[0].emplace(std::move(first)); }

    u32 count() const { return parts_.size(); }
    u32 running_core() const { return running_; }
    Part& running() { return *parts_[running_]; }
    const Part& running() const { return *parts_[running_]; }

    // Null for a core that has never run. A part stays at its address.
    Part* of(u32 core) { return parts_[core] ? &*parts_[core] : nullptr; }
    const Part* of(u32 core) const { return parts_[core] ? &*parts_[core] : nullptr; }

    void switch_to(u32 core, auto make_part) {
        if (!parts_[core]) parts_[core].emplace(make_part());
        running_ = core;
    }

    bool operator==(const PerCore&) const = default;

private:
    std::vector<std::optional<Part>> parts_;
    u32 running_ = 0;
};

}  // namespace cutaway
