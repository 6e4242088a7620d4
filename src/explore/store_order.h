// Finds the stores that are worth holding in a buffer (kernel/process/store_buffer.cpp).
//
// To hold a store is the same as to make it later, unless the thread meanwhile loads something else that is contended
// (Bouajjani, Derevenetc and Meyer, "Checking and Enforcing Robustness against TSO"). So a store is held only if, in
// some run, such a load has followed it with no fence between. A program that guards its data with locks has none, and
// so its search is no larger than it would be without buffers.
//
// An instruction such as `addl $1, count` is a load and then a store. Holding its store lets another thread in between.
#pragma once

#include "explore/knowledge.h"
#include "explore/state.h"

namespace cutaway::explore {

// Looks at the chosen step of a move that did not begin with a fence.
void note_store_order(std::vector<UnfencedStore>& unfenced, const Footprint& footprint, const Knowledge& knowledge,
                      const std::function<CodeOrigin(VirtAddr)>& origin_of, Knowledge& learned);

}  // namespace cutaway::explore
