// Pushes, pops, locals and the members of a struct come in runs: each access is a few bytes from the one before.
// One look-up in the soft TLB can then serve several.
#pragma once

#include <optional>

#include "cpu/ir/ir.h"

namespace cutaway::accelerator {

// How far the address `to` is known to lie beyond the address `from`, unless a sum wraps between them.
std::optional<i64> distance_between(const ir::Region& ops, ir::Value from, ir::Value to);

// For a machine without caches. The first of a group of neighbours gets a Translate for the bytes of them all, and each
// becomes a plain access to the host's memory. The code must then stay away from the model of memory, which could move
// those bytes. So wherever the soft TLB cannot serve it, it leaves, and a baseline trace runs the instruction again.
void share_translations(ir::Region& ops);

}  // namespace cutaway::accelerator
