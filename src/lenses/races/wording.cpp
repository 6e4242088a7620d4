#include "lenses/races/wording.h"

#include "base/messages.h"

namespace cutaway::races {

std::string describe_clash(const Party& later, const std::string& what, const Party& earlier) {
    if (!later.writes) return tr("{} reads {} while {} writes it", later.who, what, earlier.who);
    if (!earlier.writes) return tr("{} writes {} while {} reads it", later.who, what, earlier.who);
    return tr("{} writes {} while {} writes it too", later.who, what, earlier.who);
}

std::string introduce_earlier_access(bool later_writes, bool earlier_writes) {
    if (!later_writes) return tr("The write is here, and nothing orders the two.");
    if (!earlier_writes) return tr("The read is here, and nothing orders the two.");
    return tr("The other write is here, and nothing orders the two.");
}

}  // namespace cutaway::races
