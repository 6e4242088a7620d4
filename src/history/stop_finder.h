// Moves a player forwards and finds the breakpoints, watchpoints and events that Stops asks for.
//
// A machine cannot run backwards. So to go back to a breakpoint, the history restores an earlier snapshot, runs
// forwards from there with a StopFinder, and then seeks the last hit.
#pragma once

#include "history/player.h"

namespace cutaway {

struct Hit {
    Moment moment = 0;  // where to stop for it, in the direction of travel
    Arrival arrival;
};

// Breakpoints cut compiled code into pieces, so they get an engine of their own, and seeking keeps its speed.
class WatchingEngine {
public:
    explicit WatchingEngine(const EngineOptions& options) : options_(options) {}

    Engine& with_breakpoints(const std::vector<Breakpoint>& breakpoints);
    void watch(const std::vector<Watchpoint>& watchpoints);

private:
    EngineOptions options_;
    std::optional<Engine> engine_;
    std::vector<Watchpoint> watchpoints_;
};

class StopFinder : public Observer {
public:
    StopFinder(Player& player, WatchingEngine& watching, const Stops& stops, Direction direction);

    // A breakpoint or a signal at the present moment.
    std::optional<Hit> check_here();

    // Runs on to the next place where there may be a hit. An obstacle to running counts as a hit too.
    std::optional<Hit> advance(Moment limit);

    void on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) override;

private:
    const Kernel& kernel() const { return player_.machine().kernel(); }
    bool has_breakpoint(Pid process, VirtAddr address) const;
    void set_watchpoints_for(Pid process);
    void note_access(Pid process, VirtAddr address, u64 size, bool reads, bool writes);
    bool accepts(const Arrival& arrival) const { return !stops_.accepts || stops_.accepts(arrival); }
    std::optional<Hit> find_event(const Burst& burst) const;
    std::optional<Hit> find_step(const Burst& burst, const CpuState& before) const;
    bool hits_registers(const Burst& burst, const CpuState& before) const;
    Moment moment_to_stop_at() const { return player_.now() - (is_forwards_ ? 0 : 1); }

    Player& player_;
    const Stops& stops_;
    bool is_forwards_;
    WatchingEngine& watching_;
    Engine* engine_ = nullptr;             // null when there is nothing for it to watch
    std::vector<Breakpoint> breakpoints_;  // sorted
    std::vector<Watchpoint> watchpoints_;  // as the running process has them
    std::optional<Watch> touched_;
    Player::ExtraObserver extra_{player_, *this};
};

}  // namespace cutaway
