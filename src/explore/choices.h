// The moves that are worth trying from a state.
#pragma once

#include "explore/mover.h"

namespace cutaway::explore {

struct Rules {
    bool holds_stores = false;   // in their buffers
    bool uses_symmetry = false;  // see twins.h
    std::set<VirtAddr> fences;   // the stores that are taken to have an mfence after them
};

// What a search has taken to make no difference, and cannot check by itself.
struct Guesses {
    bool twins_are_alike = false;
    bool any_descriptor_will_do = false;  // so it does not matter which thread opens or closes a socket first

    void add(const Guesses& others) {
        twins_are_alike |= others.twins_are_alike;
        any_descriptor_will_do |= others.any_descriptor_will_do;
    }
};

struct Choices {
    std::vector<Move> moves;
    bool is_reduced = false;  // the one move commutes with all others, so no other need be tried
    Guesses guesses;

    // These are made only if the threads turn out to spin for ever without them.
    bool holds_back_clock = false;
    std::vector<Pid> waiters;  // whose next call could only put them to sleep
};

Choices find_choices(const State& state, const Knowledge& knowledge, const Rules& rules, Host& host);

}  // namespace cutaway::explore
