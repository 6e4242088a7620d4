// gcc folds a[4] into one fixed address, which looks like a fair use of whatever lies after `a`. Only the source can
// tell the two apart.
#pragma once

#include "lenses/check/instrument/code_map.h"

namespace cutaway::check {

// An instruction that reads or writes at a fixed place.
struct FixedAccess {
    LinkAddr instruction;
    bool is_global = false;
    i64 place = 0;  // a link address, or an offset from the frame's anchor
    bool writes = false;
};

// The array that the instruction's statement copies into, or indexes beyond its end, if that is where it goes.
std::optional<PointerSource> array_overrun_by(CodeMap& code, const Function& function, const FixedAccess& access);

}  // namespace cutaway::check
