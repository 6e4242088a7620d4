// Pushes, pops, locals and the members of a struct come in runs: each access is a few bytes from the one before.
// One look-up in the soft TLB can then serve several.
//
// In the flat window, the access that leads a group checks the bytes of them all, and those that follow check nothing.
// If the soft TLB cannot vouch for all those bytes, the trace is left, and the interpreter carries on.
//
// With caches, a group is a run of accesses to the stack that is no wider than a line, with nothing between them. It
// touches the lines of its two ends and no other, and as those are in different sets, the order does not matter. So it
// is two look-ups, however long it is. An access that is in no group first tries the line of the one before it.
#pragma once

#include <optional>

#include "accelerator/plan.h"

namespace cutaway::accelerator {

// How far the address `to` is known to lie beyond the address `from`, unless a sum wraps between them.
std::optional<i64> distance_between(const ir::Region& ops, ir::Value from, ir::Value to);

// Gives each access its Role. A bold trace's groups may ask for bytes or rights that the program never uses: they go on
// past side exits, or mix loads with stores. The steps must have their fetches.
void group_accesses(const LiftedTrace& trace, const CodeShape& shape, std::vector<Step>& steps);

}  // namespace cutaway::accelerator
