// Where an undefined value came from. Memory that was never written is its own origin. When the program copies such a
// value, the copy's bytes get the origin's number in place of a tag. Between a load and a use, a value is in registers
// for only a few instructions, so there the last undefined load is taken to be its source.
#pragma once

#include "lenses/check/checker.h"

namespace cutaway::check {

// Such as that of a FILE, which only passes values on.
bool is_in_librarys_buffer(const Checker& checker, VirtAddr address);

Origin origin_at(Checker& checker, VirtAddr address, LocationId location);
Origin origin_of_last_load(const Checker& checker, LocationId location);

void note_undefined_load(Checker& checker, VirtAddr address, unsigned size, LocationId location);
void note_undefined_store(Checker& checker, VirtAddr address, unsigned size, LocationId location);

// For a memcpy that the C library makes.
void note_library_copy(Checker& checker, VirtAddr target, VirtAddr source, u64 size, LocationId location);

}  // namespace cutaway::check
