// What a thread can ask of the scheduler: its policy, its priority and its cores. process/scheduler.cpp acts on them.
#include <sched.h>

#include <climits>

#include "base/bits.h"
#include "kernel/syscalls/call.h"

namespace cutaway::os {
namespace {

constexpr i32 highest_priority = 99;
constexpr i32 deadline_policy = 6;  // Linux has it, but no thread here can take it

bool is_real_time(int policy) {
    return policy == SCHED_FIFO || policy == SCHED_RR;
}

bool is_policy(int policy) {
    return is_real_time(policy) || policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE;
}

Thread& scheduled_thread(Call& call, Pid id) {
    require(number(id) >= 0, EINVAL);
    return call.thread_or_self(id);
}

Scheduling scheduling_of(Call& call, Pid id) {
    return is_outside(id) ? Scheduling{} : scheduled_thread(call, id).scheduling;
}

void change_policy(Call& call, Pid id, int policy, i32 priority, bool resets_on_fork) {
    require(!is_outside(id), EPERM);
    Thread& thread = scheduled_thread(call, id);
    require(is_policy(policy), EINVAL);
    require(is_real_time(policy) ? priority >= 1 && priority <= highest_priority : priority == 0, EINVAL);
    if (const u32 user = call.process.uid.effective; user != 0) {
        const Process& owner = call.kernel.process_of(thread);
        const u64 allowed = std::max<u64>(owner.limits[RLIMIT_RTPRIO].soft, thread.scheduling.priority);
        require(user == owner.uid.effective || user == owner.uid.real, EPERM);
        require(static_cast<u64>(priority) <= allowed && (resets_on_fork || !thread.scheduling.resets_on_fork), EPERM);
    }
    thread.scheduling.resets_on_fork = resets_on_fork;
    set_priority(call.kernel, thread, policy, priority);
}

i32 read_priority(Call& call, VirtAddr priority) {
    require(priority.value != 0, EINVAL);
    return call.memory.get<i32>(priority);
}

i64 sys_sched_setscheduler(Call& call, Pid id, int policy, VirtAddr priority) {
    change_policy(call, id, policy & ~SCHED_RESET_ON_FORK, read_priority(call, priority),
                  has(policy, SCHED_RESET_ON_FORK));
    return 0;
}

i64 sys_sched_getscheduler(Call& call, Pid id) {
    const Scheduling scheduling = scheduling_of(call, id);
    return scheduling.policy | (scheduling.resets_on_fork ? SCHED_RESET_ON_FORK : 0);
}

i64 sys_sched_setparam(Call& call, Pid id, VirtAddr priority) {
    return sys_sched_setscheduler(call, id, static_cast<int>(sys_sched_getscheduler(call, id)), priority);
}

i64 sys_sched_getparam(Call& call, Pid id, VirtAddr priority) {
    require(priority.value != 0, EINVAL);
    call.memory.put(priority, scheduling_of(call, id).priority);
    return 0;
}

template <int RealTimePriority>
i64 priority_bound(Call& /*call*/, int policy) {
    require(is_policy(policy) || policy == deadline_policy, EINVAL);
    return is_real_time(policy) ? RealTimePriority : 0;
}

i64 sys_sched_rr_get_interval(Call& call, Pid id, VirtAddr slice) {
    const i32 policy = scheduling_of(call, id).policy;
    const Nanoseconds real_time_slice = policy == SCHED_RR ? round_robin_slice : 0;
    call.write_time(slice, is_real_time(policy) ? real_time_slice : shortest_usual_slice);
    return 0;
}

// Niceness is remembered, but changes nobody's turns. Linux returns it as 20 less the value.
constexpr int niceness_bias = 20;

void change_niceness(Call& call, Process& process, int niceness) {
    require(niceness >= process.niceness || call.process.uid.effective == 0, EACCES);
    process.niceness = std::clamp(niceness, -niceness_bias, niceness_bias - 1);
}

i64 sys_getpriority(Call& call, int which, Pid id) {
    return niceness_bias - call.process_or_self(which == PRIO_PROCESS ? id : Pid{}).niceness;
}

i64 sys_setpriority(Call& call, int which, Pid id, int niceness) {
    change_niceness(call, call.process_or_self(which == PRIO_PROCESS ? id : Pid{}), niceness);
    return 0;
}

// A struct sched_attr holds all of the above: its own size, the policy, flags, the niceness and the priority.
constexpr u32 attributes_size = 48;
constexpr u64 reset_on_fork_flag = 1;

i64 sys_sched_setattr(Call& call, Pid id, VirtAddr attributes, u32 flags) {
    require(attributes && flags == 0, EINVAL);
    Decoder fields(call.memory, attributes);
    const u32 size = fields.int32();
    require(size == 0 || size >= attributes_size, E2BIG);
    const auto policy = static_cast<i32>(fields.int32());
    const u64 options = fields.int64();
    const auto niceness = static_cast<i32>(fields.int32());
    require(!has(options, ~reset_on_fork_flag), EINVAL);
    Process& owner = call.kernel.process_of(scheduled_thread(call, id));
    const bool is_nice = policy == SCHED_OTHER || policy == SCHED_BATCH;
    require(!is_nice || niceness >= owner.niceness || call.process.uid.effective == 0, EPERM);
    change_policy(call, id, policy, static_cast<i32>(fields.int32()), options != 0);
    if (is_nice) change_niceness(call, owner, niceness);
    return 0;
}

i64 sys_sched_getattr(Call& call, Pid id, VirtAddr attributes, u32 size, u32 flags) {
    require(attributes && size >= attributes_size && size <= page_size && flags == 0, EINVAL);
    const Thread& thread = scheduled_thread(call, id);
    const Scheduling& scheduling = thread.scheduling;
    Encoder fields = call.encoder();
    fields.int32(attributes_size).int32(scheduling.policy).int64(scheduling.resets_on_fork ? reset_on_fork_flag : 0);
    fields.int32(scheduling.priority > 0 ? 0 : call.kernel.process_of(thread).niceness).int32(scheduling.priority);
    call.write(attributes, fields.pad_to(attributes_size));
    return 0;
}

i64 sys_sched_yield(Call& call) {
    yield(call.kernel, call.thread);
    return 0;
}

// For a process whose first thread has ended, the caller's affinity stands in.
Thread& thread_with_affinity(Call& call, Pid id) {
    call.process_or_self(id);
    return has_thread(call.kernel, id) ? call.kernel.threads.at(id) : call.thread;
}

u64 bytes_of_mask(const Kernel& kernel) {
    return align_up(kernel.hardware.core_count(), CHAR_BIT) / CHAR_BIT;
}

i64 sys_sched_getaffinity(Call& call, Pid id, u64 size, VirtAddr mask) {
    const CoreSet allowed = allowed_cores(call.kernel, thread_with_affinity(call, id));
    const u64 needed = align_up(bytes_of_mask(call.kernel), call.memory.word_size());
    require(size >= needed, EINVAL);
    Encoder bits = call.encoder();
    call.write(mask, needed == sizeof(u64) ? bits.int64(allowed) : bits.int32(allowed));
    return static_cast<i64>(needed);
}

// A thread on a core that it may no longer have goes back to the queue.
i64 sys_sched_setaffinity(Call& call, Pid id, u64 size, VirtAddr mask) {
    Kernel& kernel = call.kernel;
    Thread& thread = thread_with_affinity(call, id);
    CoreSet wanted = 0;
    for (u64 byte = 0; byte < std::min(size, bytes_of_mask(kernel)); byte++) {
        wanted |= CoreSet{call.memory.get<u8>(mask + byte)} << (CHAR_BIT * byte);
    }
    require(has(wanted, low_mask(kernel.hardware.core_count())), EINVAL);
    if (exists(id) && thread.id != id) return 0;
    thread.scheduling.affinity = wanted;
    if (!bit(wanted, thread.placement.core.value_or(0))) leave_core(kernel, thread.id);
    end_turn_early(kernel);
    return 0;
}

// Under a schedule every thread runs on core 0, whatever it has asked for, and is told the first that it may have.
i64 sys_getcpu(Call& call, VirtAddr cpu, VirtAddr node) {
    const CoreSet allowed = allowed_cores(call.kernel, call.thread);
    const u32 core = call.kernel.cores.running_core;
    if (cpu) call.memory.put<u32>(cpu, bit(allowed, core) ? core : std::countr_zero(allowed));
    if (node) call.memory.put<u32>(node, 0);
    return 0;
}

}  // namespace

SystemCalls scheduling_calls() {
    return {
        row<sys_sched_setscheduler>("sched_setscheduler").formerly(knew_one_policy),
        row<sys_sched_getscheduler>("sched_getscheduler").formerly(always_gave_zero),
        row<sys_sched_setparam>("sched_setparam").formerly(always_gave_zero),
        row<sys_sched_getparam>("sched_getparam").formerly(knew_one_priority),
        row<priority_bound<1>>("sched_get_priority_min").formerly(took_any_policy),
        row<priority_bound<highest_priority>>("sched_get_priority_max").formerly(took_any_policy),
        row<sys_sched_rr_get_interval>("sched_rr_get_interval").formerly(was_missing),
        row<sys_sched_setattr>("sched_setattr").formerly(was_missing),
        row<sys_sched_getattr>("sched_getattr").formerly(was_missing),
        row<sys_getpriority>("getpriority"),
        row<sys_setpriority>("setpriority"),
        row<sys_sched_yield>("sched_yield").with(&CallRules::yields, in_any_case),
        row<sys_sched_getaffinity>("sched_getaffinity").local(),
        row<sys_sched_setaffinity>("sched_setaffinity"),
        row<sys_getcpu>("getcpu"),
    };
}

}  // namespace cutaway::os
