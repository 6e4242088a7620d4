#include "lenses/check/shadow/origin.h"

#include <algorithm>
#include <limits>

namespace cutaway::check {

u8 OriginTable::number_of(const Origin& origin) {
    if (origin.kind == Origin::Kind::Unknown) return 0;
    const auto known = std::ranges::find_if(
        origins_, [&](const Origin& other) { return other.kind == origin.kind && other.birth == origin.birth; });
    if (known != origins_.end()) {
        if (known->offset != origin.offset) known->offset.reset();
        return known - origins_.begin() + 1;
    }
    if (origins_.size() == std::numeric_limits<u8>::max()) return 0;
    origins_.push_back(origin);
    return origins_.size();
}

}  // namespace cutaway::check
