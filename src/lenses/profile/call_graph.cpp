#include "lenses/profile/call_graph.h"

#include "base/lists.h"

namespace cutaway {

constexpr VirtAddr whole_stack(~u64{0});

CallGraphLens::Edge& CallGraphLens::find_edge(VirtAddr site, VirtAddr target) {
    Edge*& recent = recent_edges_[{site.value, target.value}];
    if (recent == nullptr) {
        const CodeOrigin from = code_origin(inspector_.kernel(), process_, site);
        const CodeOrigin to = code_origin(inspector_.kernel(), process_, target);
        const size_t callee = callees_.try_emplace(to, callees_.size()).first->second;
        recent = &edges_.try_emplace({from, to}, Edge{.totals = {from, to}, .callee = callee}).first->second;
    }
    return *recent;
}

// By the time a call through the PLT is over, the stub's slot holds the function that it went to.
void CallGraphLens::look_past_stub(const CallFrame& call, Pid process) {
    CodeOrigin& target = call.edge->totals.target;
    if (code_origin(inspector_.kernel(), process, call.target) != target) return;  // exec replaced the program
    call.edge->is_resolved = true;
    const CodePlace place = inspector_.locate(target);
    const Symbol* stub = place.function();
    if (stub == nullptr || !stub->is_stub) return;
    const VirtAddr slot = call.target + (stub->slot - place.address);
    if (const auto function = inspector_.read_word(process, slot, place.binary->elf().word_size())) {
        target = code_origin(inspector_.kernel(), process, VirtAddr(*function));
    }
}

void CallGraphLens::charge_running_thread() {
    const Costs totals = inspector_.hardware().totals();
    if (const auto running = threads_.find(thread_); running != threads_.end()) {
        running->second.spent += totals;
        running->second.spent -= charged_;
    }
    charged_ = totals;
}

void CallGraphLens::close_calls(Thread& thread, VirtAddr below) {
    thread.calls.end_calls_below(below, [&](const CallFrame& call) {
        if (!call.edge->is_resolved) look_past_stub(call, thread.process);
        if (--thread.activations[call.edge->callee] > 0) return;
        call.edge->totals.inclusive += thread.spent;
        call.edge->totals.inclusive -= call.spent_before;
    });
}

void CallGraphLens::on_call(VirtAddr site, VirtAddr target, VirtAddr stack) {
    charge_running_thread();
    Thread& thread = threads_[thread_];
    thread.process = process_;
    close_calls(thread, stack + 1);
    Edge& edge = find_edge(site, target);
    edge.totals.calls++;
    if (edge.callee >= thread.activations.size()) thread.activations.resize(edge.callee + 1);
    thread.activations[edge.callee]++;
    thread.calls.push({{stack}, &edge, target, thread.spent});
}

void CallGraphLens::on_return(VirtAddr /*target*/, VirtAddr stack) {
    charge_running_thread();
    close_calls(threads_[thread_], stack + 1);
}

void CallGraphLens::on_switch(Pid process, Pid thread) {
    charge_running_thread();
    if (process != process_) recent_edges_.clear();
    process_ = process;
    thread_ = thread;
}

// A child starts inside its parent's calls, and what it spends there is part of their cost too.
void CallGraphLens::on_fork(const ForkEvent& fork) {
    if (fork.child == fork.parent) return;
    Thread child = threads_[fork.parent_thread];
    child.process = fork.child;
    for (CallFrame& call : child.calls.frames()) {
        call.spent_before = child.spent;
    }
    threads_[fork.child_thread] = std::move(child);
}

void CallGraphLens::end_threads(Pid process) {
    charge_running_thread();
    for (auto thread = threads_.begin(); thread != threads_.end();) {
        const bool ends = thread->second.process == process;
        if (ends) close_calls(thread->second, whole_stack);
        thread = ends ? threads_.erase(thread) : std::next(thread);
    }
    recent_edges_.clear();
}

void CallGraphLens::on_thread_exit(Pid /*process*/, Pid thread) {
    charge_running_thread();
    close_calls(threads_[thread], whole_stack);
    threads_.erase(thread);
}

std::vector<CallEdge> CallGraphLens::finish() {
    while (!threads_.empty()) {
        end_threads(threads_.begin()->second.process);
    }
    return transformed(edges_, [](const auto& row) { return row.second.totals; });
}

}  // namespace cutaway
