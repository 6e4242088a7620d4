#include "hardware/costs.h"

#include <functional>

namespace cutaway {
namespace {

template <typename Operation>
Costs& combine(Costs& costs, const Costs& other, Operation operation) {
    costs.instructions = operation(costs.instructions, other.instructions);
    costs.data_accesses = operation(costs.data_accesses, other.data_accesses);
    costs.stall_cycles = operation(costs.stall_cycles, other.stall_cycles);
    for (size_t level = 0; level < costs.cache_misses.size(); level++) {
        costs.cache_misses[level] = operation(costs.cache_misses[level], other.cache_misses[level]);
    }
    for (size_t level = 0; level < costs.tlb_misses.size(); level++) {
        costs.tlb_misses[level] = operation(costs.tlb_misses[level], other.tlb_misses[level]);
    }
    costs.coherence_misses = operation(costs.coherence_misses, other.coherence_misses);
    return costs;
}

}  // namespace

Costs& Costs::operator+=(const Costs& other) {
    return combine(*this, other, std::plus{});
}

Costs& Costs::operator-=(const Costs& other) {
    return combine(*this, other, std::minus{});
}

}  // namespace cutaway
