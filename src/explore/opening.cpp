#include "explore/opening.h"

#include <bit>
#include <set>

#include "explore/bounds.h"
#include "explore/fingerprint.h"

namespace cutaway::explore {

Opening run_opening(Mover& mover) {
    const Move move = {first_pid};
    Opening opening = {{.machine = mover.rig().boot()}};
    State& state = opening.root;
    std::set<u64> incidents;
    u64 landmark = 0;  // the fingerprint after the last power of two of moves, which any cycle comes back to
    for (u64 count = 1; !state.has_opened && !state.has_ended(); count++) {
        const State before = state;
        const Effects effects = mover.make(state, move, {});
        opening.effects.learned.add(effects.learned);
        opening.effects.cut = effects.cut;
        for (const Incident& incident : effects.incidents) {
            if (incidents.insert(incident.key()).second) opening.effects.incidents.push_back(incident);
        }
        const u64 now = fingerprint(state, before, move);
        opening.is_endless = now == landmark && effects.cut == Effects::Cut::None;
        if (opening.is_endless || effects.cut != Effects::Cut::None || state.printed.size() > most_printed) break;
        if (!is_ready(state.kernel(), first_pid)) state.has_opened = true;
        if (std::has_single_bit(count)) landmark = now;
    }
    opening.errors = mover.rig().errors;
    return opening;
}

}  // namespace cutaway::explore
