#include "view/program/graph/lock_edges.h"

#include <cerrno>

#include "base/lists.h"
#include "base/messages.h"
#include "base/text.h"
#include "inspect/arguments.h"
#include "inspect/segments.h"
#include "inspect/variable_names.h"

namespace cutaway::view {
namespace {

using Operation = LockEdges::Operation;

struct SynchronisingFunctions {
    Operation operation;
    std::string_view names;  // with a space on both sides of each
};

constexpr auto synchronising_functions = std::to_array<SynchronisingFunctions>({
    {Operation::Join, " pthread_join pthread_tryjoin_np pthread_timedjoin_np pthread_clockjoin_np thrd_join "},
    {Operation::Lock,
     " pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock pthread_mutex_clocklock"
     " pthread_rwlock_wrlock pthread_rwlock_trywrlock pthread_rwlock_timedwrlock pthread_rwlock_clockwrlock"
     " pthread_spin_lock pthread_spin_trylock mtx_lock mtx_trylock mtx_timedlock "},
    {Operation::ReadLock,
     " pthread_rwlock_rdlock pthread_rwlock_tryrdlock pthread_rwlock_timedrdlock pthread_rwlock_clockrdlock "},
    // In glibc, pthread_spin_init is another name for pthread_spin_unlock.
    {Operation::Unlock,
     " pthread_mutex_unlock pthread_rwlock_unlock pthread_spin_unlock pthread_spin_init mtx_unlock "},
    {Operation::Take, " sem_wait sem_trywait sem_timedwait sem_clockwait "},
    {Operation::Post, " sem_post "},
    {Operation::Wait, " pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait cnd_wait cnd_timedwait "},
    {Operation::Wake, " pthread_cond_signal pthread_cond_broadcast cnd_signal cnd_broadcast "},
    {Operation::Barrier, " pthread_barrier_wait "},
});

// In the C library, the only name that a function goes by may be an inner one, such as __pthread_mutex_lock.
std::optional<Operation> operation_of(std::string_view name) {
    name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
    const std::string word = fmt::format(" {} ", name.substr(0, name.find('@')));
    for (const SynchronisingFunctions& row : synchronising_functions) {
        if (row.names.find(word) != std::string_view::npos) return row.operation;
    }
    return std::nullopt;
}

}  // namespace

LockEdges::LockEdges(Inspector& inspector, ProcessGraph& graph)
    : inspector_(inspector),
      graph_(graph),
      hooks_(inspector, [](std::string_view name) { return operation_of(name).has_value(); }) {}

LockEdges::Object LockEdges::object_at(Pid process, VirtAddr address) const {
    const std::optional<RegionView> region = view_region_at(inspector_.kernel(), process, address);
    if (region && region->shared) return {.vnode = region->vnode, .place = region->offset_of(address)};
    return {.process = process, .place = address.value};
}

std::string LockEdges::name_of(const ThreadView& thread, VirtAddr address) {
    const std::string name = without_library_members(name_variable(inspector_, thread, address).name);
    return name.empty() ? format_hex(address.value) : name;
}

// The loader and the C library have locks of their own, which are no part of the program's story.
bool LockEdges::is_librarys_own(const ThreadView& thread, VirtAddr return_address) const {
    const CodeOrigin caller = code_origin(inspector_.kernel(), thread.process, return_address);
    if (caller.file == 0 || inspector_.locate(caller).is_users()) return false;
    const CodeOrigin callee = code_origin(inspector_.kernel(), thread.process, thread.registers.rip);
    const Binary* library = inspector_.binary(callee.file);
    const bool is_inner = caller.file == callee.file && library != nullptr && library->is_system_library();
    return is_inner || is_dynamic_loader(code_file_path(inspector_.kernel(), caller.file));
}

void LockEdges::at_breakpoint(const ThreadView& thread, Moment now) {
    now_ = now;
    const CpuState& cpu = thread.registers;
    if (const auto open = calls_.find(thread.id); open != calls_.end()) {
        if (cpu[Rsp] <= open->second.stack_pointer) return;
        // The stack has shrunk, so the call is over. If it has not returned, the thread was cancelled or jumped out.
        if (cpu.rip == open->second.return_address) finish(thread, open->second);
        calls_.erase(open);
    }
    const Symbol* function = hooks_.function_entered_by(thread);
    const VirtAddr return_address = read_return_address(inspector_, thread);
    if (function == nullptr || is_librarys_own(thread, return_address)) return;

    Call call = {*operation_of(function->linker_name), VirtAddr(read_argument(inspector_, thread, 0)),
                 VirtAddr(read_argument(inspector_, thread, 1)), return_address, cpu[Rsp]};
    begin(thread, call);
    calls_[thread.id] = call;
    hooks_.add_address(return_address);
}

// A pthread_t is the address of the thread's control block, which is where its thread pointer points.
void LockEdges::note_end(const ThreadView& thread, Index vertex) {
    endings_[object_at(thread.process, thread_pointer(thread.registers))] = {thread.id, vertex};
    calls_.erase(thread.id);
}

std::vector<LockEdges::Call*> LockEdges::calls_on(const ThreadView& thread, Operation operation, VirtAddr address) {
    const Kernel& kernel = inspector_.kernel();
    std::vector<Call*> found;
    for (auto& [id, call] : calls_) {
        if (call.operation != operation || !has_thread(kernel, id)) continue;
        if (object_at(process_of(kernel, id), call.first) == object_at(thread.process, address)) found.push_back(&call);
    }
    return found;
}

void LockEdges::release(const ThreadView& thread, VirtAddr address, Index vertex) {
    Lock& lock = locks_[object_at(thread.process, address)];
    if (lock.readers.extract(thread.id)) {
        lock.read_unlocks.push_back(vertex);
    } else {
        lock.last_write_unlock = vertex;
        lock.read_unlocks.clear();
    }
}

// A reader waits only for the last writer, while a writer waits for the readers too. A mutex has only writers.
std::vector<LockEdges::Index> LockEdges::acquire(const ThreadView& thread, VirtAddr address, bool only_reads) {
    Lock& lock = locks_[object_at(thread.process, address)];
    std::vector<Index> causes;
    if (only_reads) {
        lock.readers.insert(thread.id);
    } else {
        causes = lock.read_unlocks;
    }
    if (lock.last_write_unlock) causes.push_back(*lock.last_write_unlock);
    return causes;
}

// If what is left of the semaphore's value covers every post, the thread took from the value that it began with.
std::vector<LockEdges::Index> LockEdges::take_post(const ThreadView& thread, VirtAddr address) {
    // In 32 bits, glibc keeps a flag below the value.
    const unsigned shift = thread.registers.mode == CpuMode::Bits32 ? 1 : 0;
    const u64 left = inspector_.read_word(thread.process, address, sizeof(u32)).value_or(0) >> shift;
    std::deque<Index>& posts = posts_[object_at(thread.process, address)];
    if (left >= posts.size()) return {};
    const Index oldest = posts.front();
    posts.pop_front();
    return {oldest};
}

void LockEdges::begin(const ThreadView& thread, Call& call) {
    const auto name = [&] { return name_of(thread, call.first); };
    switch (call.operation) {
    case Operation::Unlock:
        return release(thread, call.first, graph_.add(now_, thread.id, Kind::Lock, tr("unlocks {}", name())));
    case Operation::Post:
        return posts_[object_at(thread.process, call.first)].push_back(
            graph_.add(now_, thread.id, Kind::Lock, fmt::format("V({})", name())));
    case Operation::Wait:
        call.arrival = graph_.add(now_, thread.id, Kind::Lock, tr("waits on {}", name()));
        return release(thread, call.second, call.arrival);
    case Operation::Wake: {
        // A signal is lost unless the wait has begun, so it follows the waits as well as ending them.
        const std::vector<Call*> waits = calls_on(thread, Operation::Wait, call.first);
        const Index vertex =
            graph_.add(now_, thread.id, Kind::Lock, tr("signals {}", name()), transformed(waits, &Call::arrival));
        for (Call* wait : waits) {
            wait->causes = {vertex};
        }
        return;
    }
    case Operation::Barrier: call.arrival = graph_.add(now_, thread.id, Kind::Lock, tr("reaches {}", name())); return;
    default: return;
    }
}

void LockEdges::finish(const ThreadView& thread, const Call& call) {
    const auto result = static_cast<i32>(thread.registers[Rax]);
    const auto add = [&](const std::string& text, const std::vector<Index>& causes) {
        graph_.add(now_, thread.id, Kind::Lock, text, causes);
    };
    const auto name = [&] { return name_of(thread, call.first); };
    switch (call.operation) {
    case Operation::Join:
        if (const auto ending = endings_.find(object_at(thread.process, call.first));
            result == 0 && ending != endings_.end()) {
            const auto [ended, vertex] = ending->second;
            graph_.add(now_, thread.id, Kind::Wait, tr("joins {}", number_of(ended)), {vertex});
        }
        return;
    case Operation::Lock:
    case Operation::ReadLock:
        if (result != 0 && result != EOWNERDEAD) return;
        return add(tr("locks {}", name()), acquire(thread, call.first, call.operation == Operation::ReadLock));
    case Operation::Take:
        if (result == 0) add(fmt::format("P({})", name()), take_post(thread, call.first));
        return;
    case Operation::Wait: {
        // One that times out has waited for no signal, but it has the mutex again all the same.
        std::vector<Index> causes = result == 0 ? call.causes : std::vector<Index>();
        extend(causes, acquire(thread, call.second, false));
        return add(tr("wakes, locks {}", name_of(thread, call.second)), causes);
    }
    case Operation::Barrier:
        // The first thread to leave settles who was in this round: all who are here and in no earlier one.
        if (call.causes.empty()) {
            const auto is_unsettled = [](const Call* other) { return other->causes.empty(); };
            const std::vector<Call*> round = filtered(calls_on(thread, Operation::Barrier, call.first), is_unsettled);
            for (Call* member : round) {
                member->causes = transformed(round, &Call::arrival);
            }
        }
        return add(tr("passes {}", name()), call.causes);
    default: return;
    }
}

}  // namespace cutaway::view
