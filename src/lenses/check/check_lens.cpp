#include "lenses/check/check_lens.h"

#include <filesystem>

#include "base/lists.h"
#include "base/messages.h"
#include "base/subprocess.h"
#include "inspect/segments.h"
#include "lenses/check/rules/calls.h"
#include "lenses/check/rules/rules.h"

namespace cutaway::check {

CheckLens::CheckLens(Inspector& inspector, Policy policy)
    : checker_(inspector, std::move(policy)),
      instrumenter_(std::make_unique<Instrumenter>(checker_.code, checker_.cache)),
      races_(inspector, race_findings_) {
    followers_.push_back(&races_);
}

CpuInterests CheckLens::interests() const {
    CpuInterests wanted = races_.interests();
    wanted.rewriters.insert(wanted.rewriters.begin(), instrumenter_.get());
    return wanted;
}

Coverage CheckLens::coverage(bool is_built_for_schedule) const {
    Coverage coverage = find_coverage(checker_, is_built_for_schedule);
    for (Gap& gap : races_.gaps()) {
        if (gap.subject == "atomics" && !is_built_for_schedule)
            gap.explanation += ' ' + tr("Give Cutaway the source files.");
        coverage.gaps.push_back(std::move(gap));
    }
    return coverage;
}

void CheckLens::use_engine(Engine& engine) {
    checker_.registers.move_into(engine.slots_of(*instrumenter_));
}

std::map<size_t, UsedSuppression> CheckLens::used_suppressions() const {
    std::map<size_t, UsedSuppression> used;
    for (const auto& [process, tally] : checker_.state.tallies) {
        for (const auto& [index, count] : tally.suppressed) {
            const Suppression& suppression = checker_.policy.suppressions[index];
            used.try_emplace(index, suppression.name, suppression.file, suppression.line).first->second.count += count;
        }
    }
    return used;
}

std::any CheckLens::save() const {
    const ThreadScope nobody(checker_, {});
    return std::pair(checker_.state, races_.save());
}

void CheckLens::restore(const std::any& saved) {
    const ThreadScope nobody(checker_, {});
    const auto& [own, of_races] = std::any_cast<const std::pair<State, std::any>&>(saved);
    checker_.state = own;
    races_.restore(of_races);
}

std::vector<ByteState> CheckLens::look_at(Pid process, VirtAddr start, u64 size) {
    std::vector<ByteState> states(size);
    const auto thread =
        std::ranges::find(checker_.state.threads, process, [](const auto& row) { return row.second.process; });
    const ThreadScope scope(checker_, thread != checker_.state.threads.end() ? thread->first : Pid{});
    if (!scope) return states;
    ShadowSpace& space = checker_.space();
    for (u64 offset = 0; offset < size; offset++) {
        const VirtAddr address = start + offset;
        const Object* block =
            space.is_allocators(address) ? space.objects.find(space.objects.block_holding(address)) : nullptr;
        if (space.is_allocators(address) && (block == nullptr || !block->contains(address))) {
            states[offset] = ByteState::Invalid;
        } else if (space.shadow.undefined_bits(address, 1) != 0) {
            states[offset] = ByteState::Undefined;
        }
    }
    return states;
}

// Events about memory name only a process. The kernel is then serving the thread whose step it is.
Pid CheckLens::acting_thread(Pid process) const {
    const auto& threads = checker_.state.threads;
    const auto served = threads.find(cutaway::acting_thread(checker_.inspector.kernel()));
    if (served != threads.end() && served->second.process == process) return served->first;
    const auto any = std::ranges::find(threads, process, [](const auto& row) { return row.second.process; });
    return any != threads.end() ? any->first : Pid{};
}

// While exec builds the new address space, the process still has the old one's shadow.
bool CheckLens::is_execing(Pid process) const {
    const auto thread = checker_.state.threads.find(acting_thread(process));
    return thread != checker_.state.threads.end() && thread->second.system_call &&
           thread->second.system_call->name.starts_with("execve");
}

void CheckLens::on_switch(Pid /*process*/, Pid thread) {
    checker_.state.running = thread;
    checker_.select_thread(thread);
}

void CheckLens::on_system_call(const SystemCallEvent& call) {
    if (const ThreadScope scope(checker_, call.thread); scope) begin_system_call(checker_, call);
}

void CheckLens::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    if (const ThreadScope scope(checker_, call.thread); scope) end_system_call(checker_, result);
}

void CheckLens::on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) {
    if (access == Access::Write && is_execing(process)) return;
    if (const ThreadScope scope(checker_, acting_thread(process)); scope)
        check_kernel_access(checker_, address, size, access);
}

// New memory needs no change of shadow, as the shadow was cleared when the last mapping there went.
void CheckLens::on_map(const MappingEvent& mapping) {
    const ThreadScope scope(checker_, acting_thread(mapping.process));
    if (!scope || !checker_.thread().system_call || !checker_.thread().is_in_allocator()) return;
    checker_.space().allocators_memory[mapping.start] = mapping.start + mapping.size;
}

void CheckLens::on_unmap(const MappingEvent& mapping) {
    const ThreadScope scope(checker_, acting_thread(mapping.process));
    if (!scope || is_execing(mapping.process)) return;
    checker_.space().shadow.define(mapping.start, mapping.size);
    remove_range(checker_.space().allocators_memory, mapping.start, mapping.start + mapping.size);
    remove_range(checker_.space().dead_threads_memory, mapping.start, mapping.start + mapping.size);
    end_pool(checker_, mapping.start, mapping.start + mapping.size, {});
}

void CheckLens::on_remap(const MappingEvent& from, VirtAddr to) {
    if (const ThreadScope scope(checker_, acting_thread(from.process)); scope)
        checker_.space().shadow.move_pages(from.start, to, from.size);
}

void CheckLens::on_fork(const ForkEvent& fork) {
    const ThreadScope nobody(checker_, {});
    State& state = checker_.state;
    ShadowThread child = state.threads.at(fork.parent_thread);
    child.id = fork.child_thread;
    child.process = fork.child;
    child.system_call.reset();
    child.registers.define(Rax);
    if (fork.shares_memory) {
        child.locals.clear();  // they stay the parent's
    } else {
        ShadowSpace& space = state.spaces[++state.last_space] = state.spaces.at(child.space);
        space.fork_depth++;
        child.space = state.last_space;
    }
    const Kernel& kernel = checker_.inspector.kernel();
    if (registers_of(kernel, fork.child_thread)[Rsp] != registers_of(kernel, fork.parent_thread)[Rsp]) {
        child.calls.clear();
        child.locals.clear();
        child.io_calls.clear();
        child.faulty_call = 0;
        const VirtAddr record = thread_pointer(registers_of(kernel, fork.child_thread));
        std::erase_if(state.spaces.at(child.space).dead_threads_memory,
                      [&](const auto& range) { return range.first <= record && record < range.second; });
    }
    state.threads[child.id] = std::move(child);
    if (fork.child == fork.parent) return;
    const ProcessTally& parent = state.tallies.at(fork.parent);
    state.tallies[fork.child] = {
        .is_ignored = parent.is_ignored, .borrows_memory = fork.shares_memory, .requested = parent.requested};
}

void CheckLens::remove_thread(Pid id) {
    State& state = checker_.state;
    state.caught_faults.forget_thread(id);
    const u32 space = state.threads.at(id).space;
    checker_.select_thread({});
    state.threads.erase(id);
    if (std::ranges::none_of(state.threads, [&](const auto& row) { return row.second.space == space; }))
        state.spaces.erase(space);
}

void CheckLens::on_exec(Pid process) {
    const ThreadScope nobody(checker_, {});
    State& state = checker_.state;
    if (const Pid old = acting_thread(process); old != Pid{} && !shares_space(state.threads.at(old))) {
        note_unsearched_end(state.spaces.at(state.threads.at(old).space), state.omissions);
    }
    for (Pid old = acting_thread(process); old != Pid{}; old = acting_thread(process)) {
        remove_thread(old);
    }
    const Kernel& kernel = checker_.inspector.kernel();
    const Pid id = view_process(kernel, process).threads.at(0);
    state.spaces[++state.last_space].program = std::filesystem::path(view_process(kernel, process).program).filename();
    state.threads[id] = {
        .id = id, .process = process, .space = state.last_space, .mode = registers_of(kernel, id).mode};
    begin_tally(process);
}

// The errors of the program before stay counted, but its heap is gone.
void CheckLens::begin_tally(Pid process) {
    const ProcessView view = view_process(checker_.inspector.kernel(), process);
    const auto names_it = [&](const std::string& pattern) { return matches_wildcards(pattern, view.program); };
    const auto [found, is_first_program] = checker_.state.tallies.try_emplace(process);
    ProcessTally& tally = found->second;
    tally.is_ignored |= !is_first_program && std::ranges::any_of(checker_.policy.ignored_programs, names_it);
    tally.was_started = true;
    tally.borrows_memory = false;
    tally.command = join_for_shell(view.arguments);
    tally.requested = {};
}

// The C library keeps the stack for another thread, and what is left on it must not hide a leak.
void CheckLens::on_thread_exit(Pid process, Pid thread) {
    const ThreadScope scope(checker_, thread);
    if (!scope) return;
    const bool ends_alone =
        thread != process && checker_.thread().system_call && checker_.thread().system_call->name == "exit";
    if (ends_alone) {
        const Kernel& kernel = checker_.inspector.kernel();
        const VirtAddr top(registers_of(kernel, thread)[Rsp]);
        const VirtAddr start = dead_stack_start(view_regions(kernel, process), top);
        checker_.space().shadow.define(start, align_down(top - start, page_size));
        const u64 rest = (top - start) % page_size;
        checker_.space().shadow.undefine(top - rest, rest);
        abandon_frames_below(checker_, VirtAddr(~u64{0}));
        const VirtAddr end = (thread_pointer(registers_of(kernel, thread)) + 1).page_round_up();
        constexpr u64 most_thread_locals = 1 << 20;
        if (start != top && end - top <= most_thread_locals)
            checker_.space().dead_threads_memory[top.page_start()] = end;
    }
    remove_thread(thread);
}

// As a child does after vfork.
bool CheckLens::shares_space(const ShadowThread& thread) const {
    return std::ranges::any_of(checker_.state.threads, [&](const auto& row) {
        return row.second.space == thread.space && row.second.process != thread.process;
    });
}

// A shell may kill its child before that has started, and then there was nothing to check.
void CheckLens::on_exit(Pid process, ExitStatus status) {
    report_hidden(checker_.state.caught_faults.on_exit(checker_.inspector, process, status));
    const ThreadScope scope(checker_, acting_thread(process));
    if (!scope || checker_.state.must_stop || shares_space(checker_.thread())) return;
    if (status.signal == 0 || process == first_pid) note_end(checker_.space(), checker_.state.omissions);
    if (checker_.state.omissions.has_too_many_blocks || checker_.space().may_miss_frees) return;
    ProcessTally& tally = checker_.state.tallies.at(process);
    tally.was_killed = status.signal != 0;
    if (tally.is_ignored) return;
    if (status.signal == 0 || checker_.policy.loss_records) return find_leaks(checker_);
    note_unsearched_end(checker_.space(), checker_.state.omissions);
}

bool CheckLens::is_finding(const FaultEvent& fault) {
    return fault.stop.reason == StopReason::PageFault ||
           (fault.stop.reason == StopReason::GeneralProtection && fault.stop.address);
}

void CheckLens::report_hidden(std::optional<HiddenCrash> crash) {
    if (!crash || !crash->fault || !is_finding(*crash->fault) || checker_.state.must_stop) return;
    const ThreadScope scope(checker_, crash->fault->thread);
    if (scope) report_crash(checker_, *crash->fault, std::move(crash->diagnostic));
}

void CheckLens::on_fault(const FaultEvent& fault) {
    report_hidden(checker_.state.caught_faults.on_fault(checker_.inspector, fault));
    if (!fault.is_fatal || !is_finding(fault) || checker_.state.must_stop) return;
    if (const ThreadScope scope(checker_, fault.thread); scope) report_crash(checker_, fault);
}

// The registers' shadows are not kept across a handler. They start again as defined and without tags.
void CheckLens::on_signal(const SignalEvent& signal) {
    report_hidden(checker_.state.caught_faults.on_signal(checker_.inspector, signal));
    if (signal.kind != SignalEvent::Kind::Handled) return;
    const ThreadScope scope(checker_, signal.thread);
    if (!scope) return;
    checker_.registers.load({});
    push_frame(checker_, VirtAddr(registers_of(checker_.inspector.kernel(), signal.thread)[Rsp]), {});
    checker_.calls().top().watch_return();
    checker_.thread().allocator_calls.push_back({.depth = checker_.calls().depth()});
    checker_.update_untagged_bounds();
}

void CheckLens::on_signal_return(Pid thread) {
    if (const ThreadScope scope(checker_, thread); scope) checker_.registers.load({});
}

}  // namespace cutaway::check
