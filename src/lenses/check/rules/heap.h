// Watches the C library's own allocator at work. Memcheck and AddressSanitizer replace malloc, so as to put redzones
// between blocks. Here the blocks stay where glibc puts them, since tags tell neighbours apart (provenance.h).
#pragma once

#include "lenses/check/rules/arguments.h"

namespace cutaway::check {

void enter_allocator(Checker& checker, const Arguments& arguments);
void enter_operator(Checker& checker, const Arguments& arguments);

// Returns the tag of the result, or zero.
Tag leave_allocator(Checker& checker, u64 result);

}  // namespace cutaway::check
