// Pushes, pops, locals and the members of a struct come in runs: each access is a few bytes from the one before.
// One look-up in the soft TLB can then serve several.
//
// With caches, an access tries the line of the one before it. Without them, and with the flat window, the first of a
// group of neighbours checks the bytes of them all, and the others check nothing. If the soft TLB cannot vouch for all
// those bytes, the trace is left, and the interpreter carries on.
#pragma once

#include <optional>

#include "accelerator/plan.h"

namespace cutaway::accelerator {

// How far the address `to` is known to lie beyond the address `from`, unless a sum wraps between them.
std::optional<i64> distance_between(const ir::Region& ops, ir::Value from, ir::Value to);

// Gives each access its Reach. A bold group goes on past side exits, and so may ask for bytes or rights that the
// program never uses.
void group_accesses(const ir::Region& ops, bool is_bold, std::vector<Step>& steps);

}  // namespace cutaway::accelerator
