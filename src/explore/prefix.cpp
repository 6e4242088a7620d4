// The sequential prefix of a run: up to the first fork, thread, timer or wait. Until then there is nothing to choose,
// so the search and every schedule begin where it ends.
#include <bit>
#include <set>

#include "explore/bounds.h"
#include "explore/mover.h"

namespace cutaway::explore {

Prefix run_prefix(Mover& mover) {
    const Move move = {first_pid};
    const Knowledge nothing;
    Prefix prefix = {{.machine = mover.runner().boot()}};
    State& state = prefix.root;
    std::set<u64> incidents;
    u64 checkpoint = 0;  // for Brent's way of finding a cycle: the fingerprint at the last power of two
    for (u64 count = 1; !state.is_past_prefix && !state.has_ended(); count++) {
        const State before = state;
        const Effects effects = mover.make(state, move, nothing);
        prefix.effects.learned.add(effects.learned);
        prefix.effects.cut = effects.cut;
        for (const Incident& incident : effects.incidents) {
            if (incidents.insert(incident.key()).second) prefix.effects.incidents.push_back(incident);
        }
        const u64 now = fingerprint(state, before, move, nothing);
        prefix.is_endless = now == checkpoint && effects.cut == Effects::Cut::None;
        if (prefix.is_endless || effects.cut != Effects::Cut::None || state.printed.size() > most_printed) break;
        if (!is_ready(state.kernel(), first_pid)) state.is_past_prefix = true;
        if (std::has_single_bit(count)) checkpoint = now;
    }
    prefix.errors = mover.runner().errors;
    return prefix;
}

}  // namespace cutaway::explore
