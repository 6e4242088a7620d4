// SAYS: 'parcel'
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

int parcel;
static atomic_int posted;

static void *send_parcel(void *unused) {
    parcel = 8; // RACE
    atomic_store(&posted, 1);
    return unused;
}

int main(void) {
    pthread_t sender;
    pthread_create(&sender, 0, send_parcel, 0);
    int expected = 0;
    while (atomic_compare_exchange_strong_explicit(&posted, &expected, 0, memory_order_acquire, memory_order_relaxed))
        sched_yield();
    int received = parcel; // RACE
    pthread_join(sender, 0);
    return received - 8;
}
