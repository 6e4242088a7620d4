// Follows one access below the core's own caches: over the bus, past the other cores, and down to the DRAM.
#pragma once

#include "hardware/dram.h"
#include "hardware/hardware.h"
#include "view/program/answers/caches.h"

namespace cutaway::view {

// It compares the hardware before and after the access, which must be the only thing that happens in between.
class BusWatch {
public:
    BusWatch(const Hardware& hardware, PhysAddr address, bool writes);

    answers::BusPath finish(Miss::Data source, u64 stall_cycles, const DramConfig& dram) const;

private:
    std::vector<answers::LineInCore> show_states() const;
    std::vector<PhysAddr> dirty_lines_of(CacheLevel level) const;
    void add_write_backs(answers::BusPath& path, const DramConfig& dram) const;

    const Hardware& hardware_;
    PhysAddr line_;
    bool writes_;
    std::vector<answers::LineInCore> states_before_;
    std::array<std::vector<PhysAddr>, cache_names.size()> dirty_before_;
};

}  // namespace cutaway::view
