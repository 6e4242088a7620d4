#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <threads.h>
#include <time.h>

enum { workers = 3, rounds = 40 };

static pthread_mutex_t plain = PTHREAD_MUTEX_INITIALIZER, recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static mtx_t standard;
static sem_t semaphore;
static int counts[7], table[8], cells[workers];
static char flags[workers];

static void fill_table(void) {
    sched_yield();
    for (int i = 0; i < 8; i++) table[i] = i;
}

static void lock_somehow(int round) {
    struct timespec later = {time(0) + 1000};
    if (round % 3 == 0) pthread_mutex_lock(&plain);
    if (round % 3 == 1) pthread_mutex_timedlock(&plain, &later);
    while (round % 3 == 2 && pthread_mutex_trylock(&plain) != 0) sched_yield();
}

static void *work(void *number) {
    long own = (long)number, seen = 0;
    pthread_once(&once, fill_table);
    for (int round = 0; round < rounds; round++) {
        lock_somehow(round);
        counts[0] += table[1];
        sched_yield();
        pthread_mutex_unlock(&plain);

        pthread_mutex_lock(&recursive);
        pthread_mutex_lock(&recursive);
        pthread_mutex_unlock(&recursive);
        counts[1]++;
        pthread_mutex_unlock(&recursive);

        pthread_rwlock_wrlock(&shared);
        counts[2]++;
        pthread_rwlock_unlock(&shared);
        pthread_rwlock_rdlock(&shared);
        sched_yield();
        seen += counts[2];
        pthread_rwlock_unlock(&shared);

        pthread_spin_lock(&spin);
        counts[3]++;
        pthread_spin_unlock(&spin);

        sem_wait(&semaphore);
        counts[4]++;
        sched_yield();
        sem_post(&semaphore);

        mtx_lock(&standard);
        counts[5]++;
        mtx_unlock(&standard);

        flockfile(stdout);
        counts[6]++;
        putc_unlocked('.', stdout);
        funlockfile(stdout);
        printf(".");
        fflush(stdout);

        flags[own]++;
        cells[own] = round;
        pthread_barrier_wait(&barrier);
        seen += cells[(own + 1) % workers];
        pthread_barrier_wait(&barrier);
    }
    return (void *)seen;
}

int main(void) {
    pthread_t threads[workers];
    pthread_spin_init(&spin, 0);
    pthread_barrier_init(&barrier, 0, workers);
    mtx_init(&standard, mtx_plain);
    sem_init(&semaphore, 0, 1);
    for (long i = 0; i < workers; i++) pthread_create(&threads[i], 0, work, (void *)i);
    pthread_join(threads[0], 0);
    while (pthread_tryjoin_np(threads[1], 0) != 0) sched_yield();
    pthread_join(threads[2], 0);
    pthread_mutex_destroy(&plain);
    for (int i = 0; i < 7; i++) printf(" %d", counts[i] + flags[i % workers]);
}
