// Feeds the log of retired instructions to the core, and keeps the accounts. The cycles from one retirement to the
// next go to the instruction that kept the core waiting, so the accounts add up to the whole.
#pragma once

#include <map>
#include <set>

#include "inspect/call_stack.h"
#include "lenses/profile/profile.h"
#include "lenses/timing/chosen_code.h"
#include "lenses/timing/core.h"
#include "lenses/timing/predictor.h"

namespace cutaway::timing {

using SiteId = u32;
constexpr SiteId no_site = ~SiteId{0};

// One instruction of a program's code, and what all its runs came to.
struct Site {
    MicroOps uops;
    u8 length = 0;
    ChosenCode::Role role = ChosenCode::Role::Chosen;
    u32 open_calls = 0;
    u64 distance = 0;  // to its direct target
    u64 taken = 0;
    u64 next_sample = 0;  // when it has been taken this often
    CoreCosts own;
    CoreCosts in_calls;

    CodeOrigin origin;
    VirtAddr address;  // where it was last seen
    CpuMode mode = CpuMode::Bits64;
    std::array<u8, 15> bytes{};
};

// A stretch of the run, kept in full. One is taken now and then at each branch that jumps back.
struct Step {
    SiteId site = no_site;
    bool was_mispredicted = false;
    Passage passage;
    VirtAddr accessed;  // by its first access to memory, if it has one
};
using Sample = std::vector<Step>;

struct Accounts {
    std::vector<Site> sites;
    std::map<CodeOrigin, SiteId> sites_by_origin;
    std::set<std::pair<SiteId, SiteId>> indirect_jumps;
    std::map<SiteId, Sample> samples;
    CoreCosts totals;
};

class TimingLens : public Observer, public LogReader {
public:
    // With names in `only`, just those functions and what they call directly are timed.
    TimingLens(Inspector& inspector, const CoreConfig& config, const std::vector<std::string>& only = {});

    // Ends the calls that are still open. The run may go on afterwards.
    const Accounts& settle();

    Cycle cycles() const { return core_.now(); }
    const CoreConfig& config() const { return config_; }
    const DramCounts& dram_counts() const { return core_.dram_counts(); }
    const ChosenCode& chosen_code() const { return chosen_; }

    bool wants_misses() const override { return true; }
    bool wants_logged(const LoggedInstruction& instruction) override;
    void on_log(std::span<const LogEntry> log) override;

    void on_switch(Pid /*process*/, Pid /*thread*/) override { lose_track(); }
    void on_exec(Pid /*process*/) override { lose_track(); }
    void on_signal(const SignalEvent& signal) override;

private:
    struct Instance {
        SiteId site = no_site;
        VirtAddr address;
    };

    struct OpenCall : ShadowFrame {
        SiteId site = no_site;
        CoreCosts before;
    };

    void time(Instance instruction, std::span<const LogEntry> accesses, Miss fetch);
    void follow(Site& from, Instance next, Miss& fetch);
    bool follow_call(Site& from, VirtAddr next, Miss& fetch);
    void charge(Site& site, const Passage& passage);
    void close_calls_below(VirtAddr address);
    void interrupt();
    void lose_track();
    void start_sample(Site& branch);
    void finish_sample();

    Inspector* inspector_;
    CoreConfig config_;
    ChosenCode chosen_;
    Core core_;
    Predictor predictor_;
    Accounts accounts_;
    std::vector<Instance> by_number_;
    Instance previous_;
    SiteId mispredicted_ = no_site;  // the branch that the next instruction has had to wait for
    bool is_inside_ = false;         // a chosen function
    ShadowCallStack<OpenCall> calls_;
    SiteId sampled_ = no_site;
    Sample sample_;
};

}  // namespace cutaway::timing
