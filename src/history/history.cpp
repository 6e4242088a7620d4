#include "history/history.h"

#include <chrono>
#include <utility>

#include "base/error.h"
#include "history/snapshots.h"
#include "history/stop_finder.h"

namespace cutaway {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Snapshots are spaced in real time, since that is what a seek costs. Where they fall changes nothing in the run.
constexpr Clock::duration snapshot_period = 20ms;
// A page that is written after a snapshot has to be copied, so a program that writes many gets fewer snapshots.
constexpr Clock::duration period_per_page = 10us;
constexpr Clock::duration pause_period = 2ms;

// A long seek leaves a snapshot this many steps before its goal, because the next move is often a little way back.
constexpr Moment snapshot_lead = 100'000;

// A search backwards looks at ever longer stretches, for as long as they are quick.
constexpr Moment first_stretch = 4096;
constexpr u64 stretch_growth = 8;

// Asks whether to pause, but not too often.
class Pacer {
public:
    explicit Pacer(const ShouldPause& should_pause) : should_pause_(should_pause) {}

    bool should_pause() {
        if (!should_pause_ || Clock::now() < next_) return false;
        next_ = Clock::now() + pause_period;
        return should_pause_();
    }

private:
    const ShouldPause& should_pause_;
    Clock::time_point next_ = Clock::now() + pause_period;
};

}  // namespace

class History::Timeline {
public:
    Timeline(const MachineOptions& machine, const Launch& launch, Host& host, const HistoryOptions& options)
        : player(machine, launch, host, options), snapshots(options), watching_(options.engine) {
        take_snapshot();
    }

    void take_snapshot();
    Arrival play_to(Moment goal, const ShouldPause& should_pause);
    Arrival seek(Moment goal, const ShouldPause& should_pause);
    Arrival run_forwards(const Stops& stops, const ShouldPause& should_pause);
    Arrival run_backwards(const Stops& stops, const ShouldPause& should_pause);

    Player player;
    Snapshots snapshots;

private:
    void count_time(Clock::time_point& since);
    std::optional<Hit> last_hit_before(Moment end, const Stops& stops);

    WatchingEngine watching_;
    Moment last_snapshot_ = 0;
    Clock::duration since_snapshot_{};
    Clock::duration period_ = snapshot_period;
};

void History::Timeline::take_snapshot() {
    const u64 pages = snapshots.add(player.save(), player.frontier());
    period_ = snapshot_period + period_per_page * static_cast<i64>(pages);
    last_snapshot_ = player.now();
    since_snapshot_ = {};
}

// Takes a snapshot when one is due, unless the player has passed an older one meanwhile.
void History::Timeline::count_time(Clock::time_point& since) {
    const Clock::time_point present = Clock::now();
    since_snapshot_ += present - std::exchange(since, present);
    if (since_snapshot_ < period_) return;
    const Moment latest = snapshots.at_or_before(player.now()).moment;
    if (latest <= last_snapshot_) take_snapshot();
    last_snapshot_ = std::max(last_snapshot_, latest);
    since_snapshot_ = {};
    since = Clock::now();
}

Arrival History::Timeline::play_to(Moment goal, const ShouldPause& should_pause) {
    Pacer pacer(should_pause);
    for (Clock::time_point since = Clock::now(); player.now() < goal; count_time(since)) {
        if (pacer.should_pause()) return {StopCause::Paused};
        if (const std::optional<StopCause> obstacle = player.advance(goal).obstacle) return {*obstacle};
    }
    return {StopCause::Bound};
}

Arrival History::Timeline::seek(Moment goal, const ShouldPause& should_pause) {
    const Snapshot& nearest = snapshots.at_or_before(goal);
    if (goal < player.now() || nearest.moment > player.now()) {
        player.restore(nearest);
        last_snapshot_ = nearest.moment;
        since_snapshot_ = {};
    }
    if (goal - player.now() > 4 * snapshot_lead) {
        const Arrival arrival = play_to(goal - snapshot_lead, should_pause);
        if (arrival.cause != StopCause::Bound) return arrival;
        take_snapshot();
    }
    return play_to(goal, should_pause);
}

Arrival History::Timeline::run_forwards(const Stops& stops, const ShouldPause& should_pause) {
    const Moment bound = stops.bound.value_or(end_of_time);
    Pacer pacer(should_pause);
    StopFinder finder(player, watching_, stops, Direction::Forwards);
    std::optional<Hit> hit = stops.includes_now ? finder.check_here() : std::nullopt;
    for (Clock::time_point since = Clock::now(); !hit; count_time(since)) {
        if (player.now() >= bound) return {StopCause::Bound};
        if (pacer.should_pause()) return {StopCause::Paused};
        hit = finder.advance(bound);
        if (!hit) hit = finder.check_here();
    }
    return hit->arrival;
}

std::optional<Hit> History::Timeline::last_hit_before(Moment end, const Stops& stops) {
    StopFinder finder(player, watching_, stops, Direction::Backwards);
    std::optional<Hit> last;
    while (player.now() < end) {
        const Moment start = player.now();
        if (auto hit = finder.check_here()) last = hit;
        if (auto hit = finder.advance(end)) last = hit;
        invariant(player.now() > start, "a run went differently the second time");
    }
    return last;
}

Arrival History::Timeline::run_backwards(const Stops& stops, const ShouldPause& should_pause) {
    const Moment bound = stops.bound.value_or(0);
    Pacer pacer(should_pause);
    Moment end = player.now();
    Moment stretch = first_stretch;
    Arrival arrival{stops.bound ? StopCause::Bound : StopCause::Start};
    while (end > bound) {
        const Moment start = std::max({bound, end - std::min(stretch, end), snapshots.at_or_before(end - 1).moment});
        seek(start, {});
        const Clock::time_point began = Clock::now();
        if (const std::optional<Hit> hit = last_hit_before(end, stops)) {
            seek(hit->moment, {});
            return hit->arrival;
        }
        if (end - start == stretch && Clock::now() - began < snapshot_period) stretch *= stretch_growth;
        end = start;
        if (end > bound && pacer.should_pause()) {
            arrival.cause = StopCause::Paused;
            break;
        }
    }
    seek(end, {});
    return arrival;
}

History::History(const MachineOptions& machine, const Launch& launch, Host& host, const HistoryOptions& options)
    : timeline_(std::make_unique<Timeline>(machine, launch, host, options)) {}

History::~History() = default;

void History::add_lens(RewindableLens& lens) {
    timeline_->player.add_lens(lens);
    timeline_->take_snapshot();
}

Arrival History::seek(Moment moment, const ShouldPause& should_pause) {
    return timeline_->seek(moment, should_pause);
}

Arrival History::run(Direction direction, const Stops& stops, const ShouldPause& should_pause) {
    return direction == Direction::Forwards ? timeline_->run_forwards(stops, should_pause)
                                            : timeline_->run_backwards(stops, should_pause);
}

Arrival History::observe(Moment until, Observer& observer, const ShouldPause& should_pause) {
    const Player::ExtraObserver extra(timeline_->player, observer);
    return timeline_->play_to(until, should_pause);
}

void History::edit(Edit change) {
    timeline_->snapshots.drop_after(now());
    timeline_->player.edit(std::move(change));
}

const Machine& History::machine() const {
    return timeline_->player.machine();
}

Host& History::host() {
    return journal();
}

Journal& History::journal() {
    return timeline_->player.journal();
}

Moment History::now() const {
    return timeline_->player.now();
}

NextStep History::next_step() const {
    return timeline_->player.next_step();
}

Moment History::frontier() const {
    return timeline_->player.frontier();
}

const std::deque<Event>& History::events() const {
    return timeline_->player.log().events();
}

const std::string& History::output() const {
    return timeline_->player.log().output();
}

std::optional<u64> History::instructions_before_edits() const {
    return timeline_->player.instructions_before_edits();
}

void History::keep_snapshot() {
    timeline_->take_snapshot();
}

size_t History::snapshot_count() const {
    return timeline_->snapshots.count();
}

u64 History::bytes_used() const {
    return timeline_->snapshots.bytes_used() + timeline_->player.log_bytes();
}

}  // namespace cutaway
