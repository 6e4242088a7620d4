// The three kinds of limit that a core is built from. The model meets instructions in program order and asks each
// limit for the first cycle that suits; a later instruction may well be given an earlier cycle.
#pragma once

#include <algorithm>
#include <vector>

#include "lenses/timing/micro_ops.h"

namespace cutaway::timing {

// A stage that passes so many a cycle, in order.
class Stage {
public:
    explicit Stage(u32 width) : width_(width) {}

    Cycle pass(Cycle earliest) {
        const Cycle cycle = std::max(earliest, cycle_ + (used_ == width_ ? 1 : 0));
        used_ = cycle == cycle_ ? used_ + 1 : 1;
        return cycle_ = cycle;
    }

    Cycle cycle() const { return cycle_; }

private:
    u32 width_;
    u32 used_ = 0;
    Cycle cycle_ = 0;
};

// A queue whose entries are taken and given up in order.
class Queue {
public:
    explicit Queue(u32 size) : freed_(size) {}

    Cycle next_vacancy() const { return freed_[next_]; }
    void fill(Cycle cycle) { std::ranges::fill(freed_, cycle); }

    void hold_until(Cycle cycle) {
        freed_[next_] = cycle;
        next_ = next_ + 1 == freed_.size() ? 0 : next_ + 1;
    }

private:
    std::vector<Cycle> freed_;
    size_t next_ = 0;
};

// Which units are booked in each cycle. It is a ring, since the cycles that matter at any one time lie close together.
class Calendar {
public:
    // One kind of booking: any one of these units, for so many cycles in a row.
    struct Request {
        UnitSet units = 1;
        u32 cycles = 1;
        Cycle full_from = 0;  // a stretch that has no room for it, and need not be searched again
        Cycle full_until = 0;
    };

    // The first cycle from `earliest` on that has room. It takes the free unit with the lowest number.
    Cycle book(Request& request, Cycle earliest) {
        const UnitSet busy = busy_in(earliest);
        const UnitSet free = request.units & ~busy;
        if (free == 0 || request.cycles > 1) return search(request, earliest);
        days_[earliest % days_.size()] = {earliest, busy | (free & -free)};
        return earliest;
    }

private:
    struct Day {
        Cycle cycle = 0;
        UnitSet busy = 0;
    };

    UnitSet busy_in(Cycle cycle) const {
        const Day& day = days_[cycle % days_.size()];
        return day.cycle == cycle ? day.busy : 0;
    }

    Cycle search(Request& request, Cycle earliest) {
        Cycle start = earliest;
        UnitSet free = 0;
        for (;; start++) {
            if (start >= request.full_from && start < request.full_until) {
                earliest = std::min(earliest, request.full_from);
                start = request.full_until;
            }
            free = request.units;
            for (Cycle cycle = start; cycle < start + request.cycles && free != 0; cycle++) {
                free &= ~busy_in(cycle);
            }
            if (free != 0) break;
        }
        for (Cycle cycle = start; cycle < start + request.cycles; cycle++) {
            days_[cycle % days_.size()] = {cycle, busy_in(cycle) | (free & -free)};
        }
        request.full_from = earliest;
        request.full_until = start;
        return start;
    }

    std::array<Day, 1024> days_{};
};

// A path that carries one thing in each period.
class Bus {
public:
    explicit Bus(u32 period) : period_(std::max(period, 1U)) {}

    Cycle book(Cycle earliest) { return std::max(earliest, periods_.book(request_, earliest / period_) * period_); }

private:
    u32 period_;
    Calendar periods_;
    Calendar::Request request_;
};

}  // namespace cutaway::timing
