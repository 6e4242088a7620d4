// Watches a schedule being replayed, and notes what each thread does in each of its turns.
#pragma once

#include "explore/follower.h"
#include "explore/knowledge.h"
#include "explore/lost_updates.h"
#include "inspect/inspector.h"
#include "lenses/faults/fault_lens.h"

namespace cutaway::explore {

struct Action {
    // The later kinds say more about why a schedule matters.
    enum class Kind : u8 {
        Drains,
        Holds,
        Starts,
        Runs,
        Reaps,
        Handles,
        Blocks,
        SetAside,
        Prints,
        Gets,
        Raises,
        Sends,
        Stops,
        Dies,
        Ends,
        Exits
    };

    Kind kind = Kind::Starts;
    std::string text;
    Pid other{};
    bool is_for_process = false;  // a signal is sent to all of `other`, not to one thread
};

// One turn of one thread.
struct TracedTurn {
    struct Loss {
        std::string variable;
        std::string read_at;
        std::string written_at;
        Accessor writer;
    };

    struct HeldStore {
        std::string variable;
        std::string line;
        Pid passed_by{};  // the first other thread to touch the variable meanwhile, if any
        std::string passed_at;
        bool is_read = false;
    };

    Pid thread{};
    std::vector<Action> actions;
    std::vector<HeldStore> held;  // one for each time that its buffer begins to fill in this turn
    std::optional<Loss> loss;     // the turn ends between a read and its write, and another's write is lost there

    bool is_set_aside() const { return !actions.empty() && actions.back().kind == Action::Kind::SetAside; }
};

class TraceRecorder : public PlainObserver {
public:
    TraceRecorder(Machine& machine, Inspector& inspector, Engine& engine, const Knowledge& knowledge);

    void on_print(std::string_view bytes);
    void end_segment(const Segment& segment);
    void note_held_store(Pid thread);  // it has just been made

    CpuInterests interests() const override;
    void on_instruction(VirtAddr address, unsigned length) override;
    void on_access(const DataAccess& access) override;
    void on_call(VirtAddr site, VirtAddr target, VirtAddr stack) override;
    void on_pause() override;

    void on_fork(const ForkEvent& fork) override;
    void on_exec(Pid process) override;
    void on_reap(Pid parent, Pid child) override;
    void on_thread_exit(Pid process, Pid thread) override;
    void on_exit(Pid process, ExitStatus status) override;
    void on_signal(const SignalEvent& event) override;
    void on_signal_return(Pid thread) override { updates_.leave_handler(thread); }
    void on_fault(const FaultEvent& fault) override { faults.on_fault(fault); }
    void on_missing_system_call(const SystemCallEvent& call) override { faults.on_missing_system_call(call); }

    FaultLens faults;
    std::vector<TracedTurn> turns;
    std::map<Pid, Pid> thread_owners;  // each thread's process

private:
    // A thread that was set aside just before an access. Only its next instruction shows which kind that is.
    struct Waiting {
        size_t turn = 0;
        VirtAddr site;
        std::string line;
        bool is_again = false;
    };

    // An access to memory that another thread has a buffered store to.
    struct StaleAccess {
        Pid owner{};
        BufferedStore store;
        Accessor accessor;
        bool reads = false;
    };

    void look_for_buffered_store(const Accessor& accessor, const DataAccess& access);
    void tell_stale_access(const StaleAccess& stale);
    std::string quote_variable(Pid thread, VirtAddr address);
    void add(Action action);
    void add_sending(const SignalEvent& event);
    bool is_programs(VirtAddr site);
    bool has_called_before(Pid thread, VirtAddr within_call) const;
    std::string find_main_file();
    std::string describe_line(const SourcePlace& source, const std::string& function);
    std::string describe_site(const Accessor& accessor);
    std::string describe_place(const Segment& segment);

    Inspector& inspector_;
    Engine& engine_;
    const Knowledge& knowledge_;
    std::string main_file_;

    VirtAddr site_;                                   // of the instruction that is running
    std::map<std::pair<Pid, VirtAddr>, bool> pages_;  // whether a process's page of code is the program's own
    std::map<std::pair<Pid, VirtAddr>, u64> passes_;  // how often a thread has run a call or a racing instruction
    std::map<Pid, Waiting> waiting_;
    LostUpdates updates_;
    std::optional<LostUpdate> untold_loss_;
    std::map<Pid, size_t> holders_;  // the turn of each thread's last held store, until an access has passed it
    std::optional<StaleAccess> untold_stale_;
};

}  // namespace cutaway::explore
