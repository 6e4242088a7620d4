// The sentences about a data race that `check` and `explore` have in common.
#pragma once

#include <string>

namespace cutaway::races {

struct Party {
    std::string who;
    bool writes = false;
};

// "thread 11 reads 'count' while the main thread writes it". At least one of the two writes.
std::string describe_clash(const Party& later, const std::string& what, const Party& earlier);

// For the place of the earlier access.
std::string introduce_earlier_access(bool later_writes, bool earlier_writes);

}  // namespace cutaway::races
