#include "lenses/races/race_lens.h"

#include "base/messages.h"
#include "base/text.h"
#include "inspect/segments.h"
#include "inspect/thread_scope.h"
#include "lenses/races/rules/rules.h"

namespace cutaway::races {
namespace {

Thread& add_thread(Watcher& watcher, Pid id, std::optional<ThreadIndex> parent) {
    const Kernel& kernel = watcher.inspector.kernel();
    const Pid process_id = process_of(kernel, id);
    Process& process = watcher.state.processes[process_id];
    const ThreadIndex index = process.detector.start_thread(parent);
    process.logs.resize(process.detector.index_count());
    process.logs[index].start(process.detector.epoch_of(index), id);
    return watcher.state.threads[id] = {id, process_id, registers_of(kernel, id).mode, index};
}

// A thread that is not yet known is the only one of its process, and nothing that it has done can be part of a race.
void select_or_adopt(Watcher& watcher, Pid id) {
    watcher.select_thread(id);
    if (watcher.has_thread() || !watcher.state.is_watching || !has_thread(watcher.inspector.kernel(), id)) return;
    add_thread(watcher, id, std::nullopt);
    watcher.select_thread(id);
    adopt_calls(watcher);
    watcher.update_epoch();
}

void remove_process(State& state, Pid id) {
    const auto removed = state.processes.extract(id);
    if (!removed) return;
    state.has_forgotten |= removed.mapped().detector.has_forgotten();
    state.has_missed_lock_orders |= removed.mapped().lock_order.is_incomplete();
    std::erase_if(state.threads, [&](const auto& row) { return row.second.process == id; });
}

// The C library keeps the stack of a thread that has ended for the next one, with the thread-local variables at its
// top.
void renew_stack(Watcher& watcher, Pid thread) {
    const Kernel& kernel = watcher.inspector.kernel();
    const CpuState& cpu = registers_of(kernel, thread);
    const VirtAddr handle = thread_pointer(cpu);
    watcher.process().ended_threads.erase(handle);
    const std::optional<RegionView> stack = view_region_at(kernel, watcher.thread().process, VirtAddr(cpu[Rsp]) - 1);
    if (stack && stack->kind == RegionView::Kind::Anonymous && stack->holds(handle)) {
        forget_memory(watcher.process(), stack->start, handle - stack->start);
    }
}

void add_code_gaps(const Watcher& watcher, std::vector<Gap>& gaps) {
    std::set<std::string> without_marks;
    for (const auto& [binary, file] : watcher.code.files()) {
        const bool is_program = !binary->elf().is_shared_library();
        if (is_program && !watcher.state.threaded_programs.contains(binary->path())) continue;
        const std::string name = printable(binary->file_name());
        if (file.is_nameless) {
            gaps.push_back({"races", tr("Races were not looked for in {}, which is static and stripped.", name)});
        } else if (file.is_unknown_openmp) {
            gaps.push_back({"races", tr("Races were not looked for, since the threads are run by {}. Compile "
                                        "OpenMP programs with gcc.",
                                        name)});
        } else if (file.owner == Owner::Program && !file.has_marks && !binary->is_system_library()) {
            without_marks.insert(name);
        }
    }
    if (without_marks.empty()) return;
    gaps.push_back({"atomics",
                    tr("The orders of atomic operations were not checked in {}, since only the source shows them. Each "
                       "was assumed to acquire and release, so data behind a relaxed flag is not reported.",
                       join(Words(without_marks.begin(), without_marks.end()), ", ")),
                    false});
}

}  // namespace

RaceLens::RaceLens(Inspector& inspector)
    : watcher_(std::make_unique<Watcher>(inspector, nullptr)),
      instrumenter_(std::make_unique<Instrumenter>(*watcher_)) {
    watcher_->state.is_watching = true;
}

RaceLens::RaceLens(Inspector& inspector, RaceClient& client)
    : watcher_(std::make_unique<Watcher>(inspector, &client)),
      instrumenter_(std::make_unique<Instrumenter>(*watcher_)) {}

RaceLens::~RaceLens() = default;

const std::vector<Race>& RaceLens::races() const {
    return watcher_->state.races;
}

const std::vector<Diagnostic>& RaceLens::warnings() const {
    return watcher_->state.warnings;
}

bool RaceLens::has_seen_threads() const {
    return !watcher_->state.threaded_programs.empty();
}

std::vector<Gap> RaceLens::gaps() const {
    const State& state = watcher_->state;
    std::vector<Gap> gaps;
    if (!has_seen_threads()) return gaps;
    add_code_gaps(*watcher_, gaps);
    bool has_forgotten = state.has_forgotten;
    bool has_missed_lock_orders = state.has_missed_lock_orders;
    for (const auto& [id, process] : state.processes) {
        has_forgotten |= process.detector.has_forgotten();
        has_missed_lock_orders |= process.lock_order.is_incomplete();
    }
    if (has_forgotten) {
        gaps.push_back(
            {"races", tr("Some races were not looked for, since there were too many accesses or threads to remember."),
             false});
    }
    if (has_missed_lock_orders) {
        gaps.push_back(
            {"lock-order", tr("Some orders of locking were not checked, since there were too many."), false});
    }
    return gaps;
}

std::any RaceLens::save() const {
    const ThreadScope nobody(*watcher_, {});
    for (auto& [id, process] : watcher_->state.processes) {
        process.detector.history().prepare_to_copy();
    }
    return watcher_->state;
}

void RaceLens::restore(const std::any& saved) {
    const ThreadScope nobody(*watcher_, {});
    watcher_->state = std::any_cast<const State&>(saved);
}

CpuInterests RaceLens::interests() const {
    if (!watcher_->state.is_watching) return {};
    return {.rewriters = {instrumenter_.get()}};
}

void RaceLens::on_switch(Pid /*process*/, Pid thread) {
    watcher_->state.running = thread;
    select_or_adopt(*watcher_, thread);
}

void RaceLens::on_system_call(const SystemCallEvent& call) {
    if (const ThreadScope scope(*watcher_, call.thread); scope) begin_system_call(*watcher_, call);
}

void RaceLens::on_system_call_result(const SystemCallEvent& call, SystemCallResult result) {
    if (const ThreadScope scope(*watcher_, call.thread); scope) end_system_call(*watcher_, call, result);
}

void RaceLens::on_kernel_access(Pid process, VirtAddr address, u64 size, Access access) {
    const ThreadScope scope(*watcher_, acting_thread(watcher_->inspector.kernel()));
    if (!scope || watcher_->thread().process != process) return;
    access_by_kernel(*watcher_, {address, size, access == Access::Write ? AccessKind::Write : AccessKind::Read});
}

void RaceLens::on_map(const MappingEvent& mapping) {
    const auto process = watcher_->state.processes.find(mapping.process);
    if (process != watcher_->state.processes.end()) forget_memory(process->second, mapping.start, mapping.size);
}

// A new process is adopted when it first runs.
void RaceLens::on_fork(const ForkEvent& fork) {
    if (fork.child != fork.parent) return;
    Watcher& watcher = *watcher_;
    watcher.state.is_watching = true;
    watcher.state.threaded_programs.insert(view_process(watcher.inspector.kernel(), fork.parent).program);
    select_or_adopt(watcher, fork.parent_thread);
    add_thread(watcher, fork.child_thread, watcher.thread().index);
    renew_stack(watcher, fork.child_thread);
    select_or_adopt(watcher, watcher.state.running);
}

void RaceLens::on_exec(Pid process) {
    watcher_->select_thread({});
    remove_process(watcher_->state, process);
    select_or_adopt(*watcher_, watcher_->state.running);
}

void RaceLens::on_thread_exit(Pid process, Pid thread) {
    Watcher& watcher = *watcher_;
    const ThreadScope scope(watcher, thread);
    if (!scope) return;
    hand_over_to_joiners(watcher, thread_pointer(registers_of(watcher.inspector.kernel(), thread)));
    watcher.detector().end_thread(watcher.thread().index);
    watcher.select_thread({});
    watcher.state.threads.erase(thread);
    const auto is_sibling = [&](const auto& row) { return row.second.process == process; };
    if (std::ranges::none_of(watcher.state.threads, is_sibling)) remove_process(watcher.state, process);
}

void RaceLens::on_signal(const SignalEvent& signal) {
    if (signal.kind != SignalEvent::Kind::Handled) return;
    const ThreadScope scope(*watcher_, signal.thread);
    if (!scope) return;
    receive_signal(*watcher_);
    push_frame(*watcher_, VirtAddr(registers_of(watcher_->inspector.kernel(), signal.thread)[Rsp]), {});
}

}  // namespace cutaway::races
