// A store by another thread ends the release sequence.
// SAYS: 'parcel'
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

int parcel;
static atomic_int stage;

static void *send_parcel(void *unused) {
    parcel = 8; // RACE
    atomic_store_explicit(&stage, 1, memory_order_release);
    return unused;
}

static void *pass_on(void *unused) {
    while (atomic_load_explicit(&stage, memory_order_relaxed) != 1) sched_yield();
    atomic_store_explicit(&stage, 2, memory_order_relaxed);
    return unused;
}

int main(void) {
    pthread_t sender, carrier;
    pthread_create(&sender, 0, send_parcel, 0);
    pthread_create(&carrier, 0, pass_on, 0);
    while (atomic_load_explicit(&stage, memory_order_relaxed) != 2) sched_yield();
    int received = atomic_load_explicit(&stage, memory_order_acquire) ? parcel : 0; // RACE
    pthread_join(sender, 0);
    pthread_join(carrier, 0);
    return received - 8;
}
