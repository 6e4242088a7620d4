// SAYS: 'parcel'
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

int parcel;
static atomic_int posted;

static void *send_parcel(void *unused) {
    parcel = 8; // RACE
    atomic_thread_fence(memory_order_release);
    atomic_fetch_add_explicit(&posted, 1, memory_order_relaxed);
    return unused;
}

int main(void) {
    pthread_t sender;
    pthread_create(&sender, 0, send_parcel, 0);
    while (!atomic_load_explicit(&posted, memory_order_relaxed)) sched_yield();
    int received = parcel; // RACE
    pthread_join(sender, 0);
    return received - 8;
}
