// Pushes, pops, locals and the members of a struct come in runs: each access is a few bytes from the one before.
#pragma once

#include <optional>

#include "cpu/ir/ir.h"

namespace cutaway::accelerator {

// How far the address `to` is known to lie beyond the address `from`, unless a sum wraps between them.
std::optional<i64> distance_between(const ir::Region& ops, ir::Value from, ir::Value to);

}  // namespace cutaway::accelerator
