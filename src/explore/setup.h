// The program to be searched or replayed, and what each host thread needs to run it.
#pragma once

#include <functional>

#include "base/tail.h"
#include "explore/access_probe.h"
#include "explore/schedule.h"
#include "host/fixed_streams.h"
#include "machine/machine.h"

namespace cutaway::explore {

struct Setup {
    MachineOptions machine;
    Launch launch;
    EngineOptions engine;
    u64 max_instructions = ~u64{0};  // of any one run
    StreamSettings streams;
    bool has_atomic_marks = false;  // the program was compiled for the search, and that has changed its code

    // Makes a host for one thread to find files on. Its streams are not used.
    std::function<std::shared_ptr<Host>()> connect;
};

// What a search and the replay of its schedules have in common: writes stay in memory, the date is fixed, and the
// loader binds all symbols at once, since threads that each bind the same one would only multiply the orders. So
// would OpenMP's threads by counting while they spin, and they are told to sleep at once.
void prepare_for_schedules(MachineOptions& machine, Launch& launch);

constexpr Turn endless_turn = {.thread = first_pid, .ends_at = ~u64{0}};

// The host and the engines with which one host thread runs machines.
class Runner {
public:
    explicit Runner(const Setup& setup);

    const Setup& setup() const { return setup_; }
    Host& host() { return host_; }

    // The second gives the engine just these breakpoints.
    Engine& engine() { return plain_.engine; }
    Engine& engine(const std::vector<VirtAddr>& breakpoints) { return plain_.with(breakpoints); }

    // Code that reports its accesses is slower, so it is kept apart, in an engine of its own.
    AccessProbe& probe() { return probe_; }
    Engine& probed_engine(const std::vector<VirtAddr>& breakpoints);

    // A machine without caches that has loaded the program, and whose steps are the caller's to order.
    Machine boot(std::vector<Turn> turns = {endless_turn});

    // Is told of what goes to the standard output. Whoever runs a machine sets it first.
    std::function<void(std::string_view bytes)> on_print;
    Tail errors;  // the end of the standard error, since it was last cleared

private:
    struct StoppingEngine {
        explicit StoppingEngine(const EngineOptions& options) : engine(options) {}
        Engine& with(const std::vector<VirtAddr>& wanted);

        Engine engine;
        std::vector<VirtAddr> breakpoints;
    };

    const Setup& setup_;
    std::shared_ptr<Host> world_;
    FixedStreams host_;
    AccessProbe probe_;
    StoppingEngine plain_;
    std::optional<StoppingEngine> probed_;
};

// The turns are good for a machine that was given to prepare_for_schedules(), behind the setup's streams.
// Throws an Error if the schedule does not fit the program.
std::vector<Turn> resolve(const Schedule& schedule, const Setup& setup);

// The same, for a caller that has the state at the end of the prefix already.
struct State;
std::vector<Turn> find_turns(const Schedule& schedule, State state, Runner& runner);

}  // namespace cutaway::explore
