#include "hardware/snoop_filter.h"

namespace cutaway {

CoreSet SnoopFilter::others_that_may(u32 core, u64 block, bool write) const {
    CoreSet found = 0;
    for (u32 other = 0; other < rights_.size(); other++) {
        if (other != core && allows(other, block, write)) found |= only_core(other);
    }
    return found;
}

void SnoopFilter::set_rights(u32 core, u64 block, bool reads, bool writes) {
    const u64 index = block / Rights::blocks;
    const u64 at_first = core == 0 ? ~u64{0} : 0;
    if (index >= rights_[core].size()) rights_[core].resize(index + 1, {at_first, at_first});

    const u64 bit = u64{1} << block % Rights::blocks;
    Rights& rights = rights_[core][index];
    rights.reads = reads ? rights.reads | bit : rights.reads & ~bit;
    rights.writes = writes ? rights.writes | bit : rights.writes & ~bit;
}

}  // namespace cutaway
