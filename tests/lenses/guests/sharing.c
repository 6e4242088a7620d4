// Threads that share memory in the way that the first argument names. A second gives their number.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef PADDING
#define PADDING 0
#endif

#ifndef ALIGNMENT
#define ALIGNMENT 32
#endif

enum { ROUNDS = 200000, CARDS = 4096, MOST_THREADS = 8 };

static _Alignas(64) struct tally {
    volatile long count;
    char padding[PADDING];
} tallies[MOST_THREADS];

static _Alignas(64) struct {
    volatile long produced;
    long limit;
    char padding[PADDING];
    volatile long consumed;
} queue;

struct account {
    _Alignas(ALIGNMENT) volatile long deposits;
    volatile long balance;
};

static struct account *accounts;
static _Alignas(64) long total;
static _Alignas(64) volatile int cards[CARDS];
static _Alignas(64) pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
static const char *way;
static long thread_count = 2;

__attribute__((noinline)) static long compute(long rounds) {
    volatile long sum = 0;
    for (long round = 0; round < rounds; round++) sum += round;
    return sum;
}

static void *work(void *argument) {
    const long me = (long)argument;
    if (strcmp(way, "elements") == 0) {
        for (int round = 0; round < ROUNDS; round++) tallies[me].count++;
    } else if (strcmp(way, "members") == 0) {
        volatile long *mine = me == 0 ? &queue.produced : &queue.consumed;
        for (int round = 0; round < ROUNDS; round++) ++*mine;
    } else if (strcmp(way, "heap") == 0) {
        struct account *volatile account = &accounts[me];
        for (int round = 0; round < ROUNDS; round++) account->balance += account->deposits++;
    } else if (strcmp(way, "total") == 0) {
        for (int round = 0; round < ROUNDS; round++) __atomic_fetch_add(&total, 1, __ATOMIC_RELAXED); /* TOTAL */
    } else if (strcmp(way, "cards") == 0) {
        for (long card = me; card < CARDS; card += thread_count) {
            for (int round = 0; round < 100; round++) cards[card]++;
        }
    } else if (strcmp(way, "lock") == 0) {
        pthread_mutex_lock(&big_lock);
        compute(5 * ROUNDS);
        pthread_mutex_unlock(&big_lock);
    } else {
        compute(24 * ROUNDS / thread_count);
    }
    return NULL;
}

int main(int count, char **words) {
    way = words[1];
    if (count > 2) thread_count = atol(words[2]);
    accounts = aligned_alloc(64, MOST_THREADS * sizeof *accounts);
    pthread_t threads[MOST_THREADS];
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long index = 0; index < thread_count; index++) pthread_create(&threads[index], NULL, work, (void *)index);
    for (long index = 0; index < thread_count; index++) pthread_join(threads[index], NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    if (strcmp(way, "timed") == 0) printf("%ld\n", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
}
