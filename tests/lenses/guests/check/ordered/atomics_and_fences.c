#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int released, fenced, implicit, sequence, bits, count;
static atomic_flag flag = ATOMIC_FLAG_INIT;
static int old_lock, parcels[5], guarded[2];

static void count_under_locks(void) {
    for (int i = 0; i < 30; i++) {
        while (atomic_flag_test_and_set_explicit(&flag, memory_order_acquire)) sched_yield();
        guarded[0]++;
        atomic_flag_clear_explicit(&flag, memory_order_release);
        while (__sync_lock_test_and_set(&old_lock, 1)) sched_yield();
        guarded[1]++;
        sched_yield();
        __sync_lock_release(&old_lock);
        int seen = atomic_load_explicit(&count, memory_order_relaxed);
        while (!atomic_compare_exchange_weak_explicit(&count, &seen, seen + 1, memory_order_relaxed, memory_order_relaxed))
            ;
    }
}

static void *produce(void *unused) {
    parcels[0] = 1;
    atomic_store_explicit(&released, 1, memory_order_release);
    parcels[1] = 2;
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&fenced, 1, memory_order_relaxed);
    parcels[2] = 4;
    implicit = 1;
    parcels[3] = 8;
    atomic_store_explicit(&sequence, 1, memory_order_release);
    parcels[4] = 16;
    if (atomic_fetch_or_explicit(&bits, 6, memory_order_release) == 1) puts("impossible");
    count_under_locks();
    return unused;
}

// A relaxed read-modify-write carries a release sequence on.
static void *carry_on(void *unused) {
    while (atomic_load_explicit(&sequence, memory_order_relaxed) == 0) sched_yield();
    atomic_fetch_add_explicit(&sequence, 1, memory_order_relaxed);
    return unused;
}

int main(void) {
    pthread_t producer, carrier;
    pthread_create(&producer, 0, produce, 0);
    pthread_create(&carrier, 0, carry_on, 0);
    while (!atomic_load_explicit(&released, memory_order_acquire)) sched_yield();
    int sum = parcels[0];
    while (!atomic_load_explicit(&fenced, memory_order_relaxed)) sched_yield();
    atomic_thread_fence(memory_order_acquire);
    sum += parcels[1];
    while (!implicit) sched_yield();
    sum += parcels[2];
    while (atomic_load_explicit(&sequence, memory_order_relaxed) != 2) sched_yield();
    if (atomic_load_explicit(&sequence, memory_order_acquire)) sum += parcels[3];
    while (!atomic_load(&bits)) sched_yield();
    sum += parcels[4];
    count_under_locks();
    pthread_join(producer, 0);
    pthread_join(carrier, 0);
    printf("%d %d %d %d\n", sum, guarded[0], guarded[1], count);
}
