// The accelerator makes Cutaway tens of times faster, and changes no result. It is a tracing just-in-time compiler,
// with quicker ways through the model of memory. Nothing here is needed to understand the simulated computer.
//
//     a block is interpreted, and its branches are counted         accelerator.cpp, decode_cache.h
//     once it is warm, its likely path is lifted as one trace      trace_selection.h
//     look-ups that cannot change a figure are left out            neighbours.h, fetch_plan.h
//     dead values are dropped, and the rest get host registers     plan.h, x64/allocator.h
//     a back end writes the host's machine code                    backend.h, x64/
//     traces jump straight to one another                          code_cache.h
//     loads, stores and fetches that hit stay in that code         soft_tlb.h, fetch_tlb.h, fast_cache.h, flat_window.h
//     a miss replaces a line or a page of the first level          first_level.h, x64/quick_miss.h
//     misses go to the lower levels in batches                     miss_queue.h, packed_cache.h, fast_classifier.h
//     the host's huge pages hold the heap, where they pay          host_heap.cpp, huge_page_gauge.h
//
// Compiled code can stop at any instruction, exactly as the interpreter would. A trace runs only if all of it fits the
// budget of instructions, and wherever it can fault, a safepoint says how to recover the guest's registers (trace.h).
#pragma once

#include <memory>

#include "base/logic.h"
#include "cpu/cpu.h"

namespace cutaway {

std::unique_ptr<Accelerator> make_accelerator(const AcceleratorOptions& options);

// For the start of a process that will run guests.
void use_huge_pages_for_heap();

// For the control logic of a Y86 processor. It gives no code on a host that forbids new code.
logic::Compiled compile_logic(std::span<const logic::Assignment> assignments);

}  // namespace cutaway
