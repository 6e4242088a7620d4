#include "lenses/races/instrument/sync_functions.h"

#include <algorithm>
#include <array>

namespace cutaway::races {

// Most functions of C11's <threads.h> are not listed, since they call these.
const SyncFunction* find_sync_function(std::string_view linker_name) {
    using enum SyncFunction::Action;
    using enum SyncFunction::Object;
    using enum SyncFunction::Success;
    static constexpr auto functions = std::to_array<SyncFunction>({
        {"pthread_mutex_lock", Lock},
        {"pthread_mutex_trylock", TryLock},
        {"pthread_mutex_timedlock", TryLock},
        {"pthread_mutex_clocklock", TryLock},
        {"pthread_mutex_unlock", Unlock},
        {"pthread_mutex_init", Reset},
        {"pthread_mutex_destroy", Reset},
        {"pthread_spin_lock", Lock},
        {"pthread_spin_trylock", TryLock},
        {"pthread_spin_unlock", Unlock},
        {"pthread_rwlock_wrlock", Lock},
        {"pthread_rwlock_trywrlock", TryLock},
        {"pthread_rwlock_timedwrlock", TryLock},
        {"pthread_rwlock_clockwrlock", TryLock},
        {"pthread_rwlock_rdlock", ReadLock},
        {"pthread_rwlock_tryrdlock", TryReadLock},
        {"pthread_rwlock_timedrdlock", TryReadLock},
        {"pthread_rwlock_clockrdlock", TryReadLock},
        {"pthread_rwlock_unlock", Unlock},
        {"pthread_rwlock_init", Reset},
        {"pthread_rwlock_destroy", Reset},
        {"flockfile", Lock, Always},
        {"ftrylockfile", TryLock},
        {"funlockfile", Unlock},
        {"pthread_cond_wait", WaitOnCondition, Always, SecondArgument},
        {"pthread_cond_timedwait", WaitOnCondition, Always, SecondArgument},
        {"pthread_cond_clockwait", WaitOnCondition, Always, SecondArgument},
        {"sem_post", Post},
        {"sem_wait", Wait},
        {"sem_trywait", Wait},
        {"sem_timedwait", Wait},
        {"sem_clockwait", Wait},
        {"sem_getvalue", Wait},
        {"sem_init", Reset},
        {"pthread_barrier_wait", Barrier, Always},
        {"pthread_once", Once},
        {"pthread_join", Join},
        {"pthread_tryjoin_np", Join},
        {"pthread_timedjoin_np", Join},
        {"pthread_clockjoin_np", Join},
        {"thrd_join", Join},

        {"omp_set_lock", Lock, Always},
        {"omp_set_nest_lock", Lock, Always},
        {"omp_test_lock", TryLock, NotZero},
        {"omp_test_nest_lock", TryLock, NotZero},
        {"omp_unset_lock", Unlock},
        {"omp_unset_nest_lock", Unlock},
        {"omp_init_lock", Reset},
        {"omp_init_nest_lock", Reset},
        {"GOMP_critical_start", Lock, Always, CriticalSection},
        {"GOMP_critical_end", Unlock, Always, CriticalSection},
        {"GOMP_critical_name_start", Lock, Always},
        {"GOMP_critical_name_end", Unlock},
        {"GOMP_atomic_start", Wait, Always, AtomicSection},
        {"GOMP_atomic_end", Post, Always, AtomicSection},
        {"GOMP_parallel", Parallel},
        {"GOMP_parallel_sections", Parallel},
        {"GOMP_parallel_reductions", Parallel},
        {"GOMP_parallel_loop_static", Parallel},
        {"GOMP_parallel_loop_dynamic", Parallel},
        {"GOMP_parallel_loop_guided", Parallel},
        {"GOMP_parallel_loop_runtime", Parallel},
        {"GOMP_parallel_loop_nonmonotonic_dynamic", Parallel},
        {"GOMP_parallel_loop_nonmonotonic_guided", Parallel},
        {"GOMP_parallel_loop_nonmonotonic_runtime", Parallel},
        {"GOMP_parallel_loop_maybe_nonmonotonic_runtime", Parallel},
        {"GOMP_barrier", TeamBarrier},
        {"GOMP_barrier_cancel", TeamBarrier},
        {"GOMP_loop_end", TeamBarrier},
        {"GOMP_loop_end_cancel", TeamBarrier},
        {"GOMP_sections_end", TeamBarrier},
        {"GOMP_sections_end_cancel", TeamBarrier},
        {"GOMP_workshare_task_reduction_unregister", TeamBarrier},
        {"GOMP_ordered_end", TeamPost},
        {"GOMP_ordered_start", TeamWait, Always},
        {"GOMP_doacross_post", TeamPost},
        {"GOMP_doacross_wait", TeamWait, Always},
        {"GOMP_doacross_ull_post", TeamPost},
        {"GOMP_doacross_ull_wait", TeamWait, Always},
        {"GOMP_single_copy_end", TeamPost},
        {"GOMP_single_copy_start", TeamWait, NotZero},
        {"GOMP_task", Task},
        {"GOMP_taskloop", TaskLoop},
        {"GOMP_taskloop_ull", TaskLoop},
        {"GOMP_taskwait", TaskWait},
        {"GOMP_taskwait_depend", TaskWait},
        {"GOMP_taskgroup_end", TaskWait},
    });

    // IA32 has a second version of each function that takes a time, for times of 64 bits.
    linker_name.remove_prefix(std::min(linker_name.find_first_not_of('_'), linker_name.size()));
    if (linker_name.ends_with("64")) linker_name.remove_suffix(2);
    const auto* found = std::ranges::find(functions, linker_name, &SyncFunction::name);
    return found != functions.end() ? found : nullptr;
}

}  // namespace cutaway::races
