// Writes down what happens in a run. When a part of the run is replayed, it adds nothing and only keeps its position.
#pragma once

#include <array>
#include <vector>

#include "history/moment.h"
#include "host/spooled_list.h"

namespace cutaway {

class EventLog : public Observer {
public:
    struct Position {
        size_t events = 0;
        u64 output = 0;
    };

    explicit EventLog(const SpoolOptions& options) : events_(options), landmarks_(options), output_(options) {}

    const SpooledList<Event>& events() const { return events_; }
    const SpooledList<Event>& landmarks() const { return landmarks_; }
    const Spool& output() const { return output_; }
    std::array<Spool*, 3> spools() { return {&events_.spool(), &landmarks_.spool(), &output_}; }

    const Position& position() const { return position_; }
    void move_to(const Position& position) { position_ = position; }
    void drop_future();

    // Some events do not say whose they are, and none knows its moment until the step has ended.
    void begin_step(const NextStep& step) { step_ = step; }
    void end_step(Moment moment);

    void on_output(StandardStream stream, std::string_view bytes);

    void on_system_call(const SystemCallEvent& call) override { add(call.process, call.thread, Event::CallMade{call}); }
    void on_missing_system_call(const SystemCallEvent& call) override;
    void on_system_call_result(const SystemCallEvent& call, SystemCallResult result) override {
        add(call.process, call.thread, Event::CallReturned{call.name, call.number, result});
    }
    void on_page_fault(const PageFaultEvent& fault) override { add(step_.process, step_.thread, fault); }
    void on_fault(const FaultEvent& fault) override { add(fault.process, fault.thread, fault); }
    void on_map(const MappingEvent& mapping) override { add(mapping.process, step_.thread, mapping); }
    void on_remap(const MappingEvent& from, VirtAddr to) override { on_map({from.process, to, from.size}); }
    void on_fork(const ForkEvent& fork) override { add(fork.parent, fork.parent_thread, fork); }
    void on_exec(Pid process) override { add(process, process, Event::Exec{}); }
    void on_thread_exit(Pid process, Pid thread) override { add(process, thread, Event::ThreadExit{}); }
    void on_exit(Pid process, ExitStatus status) override { add(process, {}, status); }
    void on_reap(Pid parent, Pid child) override { add(parent, {}, Event::Reap{child}); }
    void on_context_switch(Pid process, Pid thread) override { add(process, thread, Event::Switch{}); }
    void on_signal(const SignalEvent& signal) override { add(signal.process, signal.thread, signal); }

private:
    bool is_at_end() const { return position_.events == events_.size() + undated_.size(); }
    void add(Pid process, Pid thread, const decltype(Event::what)& what);

    SpooledList<Event> events_;
    SpooledList<Event> landmarks_;
    std::vector<Event> undated_;  // those of the step that is under way
    Spool output_;
    Position position_;
    NextStep step_;
};

}  // namespace cutaway
