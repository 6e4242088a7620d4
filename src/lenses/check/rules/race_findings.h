// Joins the race detector to the checker: its races become findings, and it need keep no table of heap blocks.
#pragma once

#include "lenses/check/checker.h"
#include "lenses/races/race.h"

namespace cutaway::check {

class RaceFindings : public races::RaceClient {
public:
    explicit RaceFindings(Checker& checker) : checker_(checker) {}

    std::optional<u64> size_of_block(VirtAddr start) override;
    std::optional<races::HeapBlock> block_holding(Pid thread, VirtAddr address) override;
    bool excuses(const races::Race& race) override;
    void on_race(const races::Race& race) override;

private:
    Checker& checker_;
};

}  // namespace cutaway::check
