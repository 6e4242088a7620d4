#include "courses/heap/film.h"

namespace cutaway::heap {

constexpr Step most_snapshots = 16;
constexpr Step shortest_interval = 200;

Film::Film(Allocator allocator, const Trace& trace, const ReplayOptions& options)
    : allocator_(std::move(allocator)),
      judgement_(judge(allocator_, trace, options, {})),
      replay_(allocator_, trace, options),
      snapshot_interval_(std::max(shortest_interval, trace.requests.size() / most_snapshots)) {
    if (judgement_.fault) consider_32_bits(judgement_, allocator_, options);
    snapshots_.emplace(0, replay_.snapshot());
}

Still Film::still(Step step) {
    const Replay::State& state = replay_.state();
    const auto& [nearest, snapshot] = *std::prev(snapshots_.upper_bound(step + 1));
    if (state.steps > step + 1 || state.steps < nearest) replay_.restore(snapshot);
    while (!replay_.is_over() && state.steps <= step) {
        replay_.take_step();
        if (state.steps % snapshot_interval_ == 0 && !snapshots_.contains(state.steps)) {
            snapshots_.emplace(state.steps, replay_.snapshot());
        }
    }
    return {.allocator = allocator_.name,
            .step = state.steps - 1,
            .heap = state.heap,
            .latest = state.latest,
            .written = state.written,
            .damaged = state.fault ? state.fault->damaged : std::nullopt,
            .verdict = state.fault ? state.fault->verdict : Verdict::Ok,
            .layout = survey(replay_)};
}

}  // namespace cutaway::heap
