// Does the same job on any number of threads: shared_work JOB THREADS.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARTS = 4, SIDE = 400, KEYS = 400000, SLOTS = 1 << 20 };

static double left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long jobs_taken;

static unsigned long scramble(unsigned long seed, long rounds) {
    for (long round = 0; round < rounds; round++) {
        seed = seed * 6364136223846793005UL + (seed >> 29) + 1;
    }
    return seed;
}

static unsigned long arithmetic(long part) {
    return scramble(part, 100000000);
}

static unsigned long matrices(long part) {
    for (long row = part * SIDE / PARTS; row < (part + 1) * SIDE / PARTS; row++) {
        for (int column = 0; column < SIDE; column++) {
            double sum = 0;
            for (int k = 0; k < SIDE; k++) {
                sum += left[row][k] * right[k][column];
            }
            product[row][column] = sum;
        }
    }
    return (unsigned long)product[part * SIDE / PARTS][7];
}

static unsigned long hash_table(long part) {
    unsigned long *slots = calloc(SLOTS, sizeof *slots);
    unsigned long probes = 0;
    for (long key = 0; key < 8 * KEYS; key++) {
        const unsigned long hash = scramble(part + key % KEYS, 2) | 1;
        unsigned long slot = hash >> 44;
        for (; slots[slot] != 0 && slots[slot] != hash; probes++) {
            slot = (slot + 1) % SLOTS;
        }
        slots[slot] = hash;
    }
    free(slots);
    return probes;
}

static int compare_keys(const void *first, const void *second) {
    const unsigned long a = *(const unsigned long *)first, b = *(const unsigned long *)second;
    return (a > b) - (a < b);
}

static unsigned long sort(long part) {
    unsigned long *keys = malloc(KEYS * sizeof *keys);
    for (long index = 0; index < KEYS; index++) {
        keys[index] = scramble(part + index, 3);
    }
    qsort(keys, KEYS, sizeof *keys, compare_keys);
    const unsigned long middle = keys[KEYS / 2];
    free(keys);
    return middle;
}

// Each job is some 60,000 instructions, and is taken under a lock.
static unsigned long queue(long part) {
    unsigned long sum = 0;
    for (int job = 0; job < 5000; job++) {
        pthread_mutex_lock(&lock);
        jobs_taken++;
        pthread_mutex_unlock(&lock);
        sum += scramble(part + job, 9000);
    }
    return sum;
}

// The worst case: every thread keeps writing to the same line.
static unsigned long contended(long part) {
    static _Alignas(64) volatile unsigned long sums[PARTS];
    for (long round = 0; round < 1000000; round++) {
        sums[part] += round;
    }
    return sums[part];
}

static unsigned long (*job)(long part);
static long thread_count;

static void *work(void *first) {
    unsigned long sum = 0;
    for (long part = (long)first; part < PARTS; part += thread_count) {
        sum += job(part);
    }
    return (void *)sum;
}

int main(int count, char **words) {
    const char *names[] = {"arithmetic", "matrices", "hash", "sort", "queue", "contended"};
    unsigned long (*jobs[])(long) = {arithmetic, matrices, hash_table, sort, queue, contended};
    for (size_t index = 0; count == 3 && index < sizeof jobs / sizeof *jobs; index++) {
        if (strcmp(words[1], names[index]) == 0) job = jobs[index];
    }
    if (job == NULL) return 2;
    thread_count = atol(words[2]);
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            left[row][column] = row + column;
            right[row][column] = row % 7;
        }
    }

    pthread_t threads[PARTS];
    for (long index = 1; index < thread_count; index++) {
        pthread_create(&threads[index], NULL, work, (void *)index);
    }
    unsigned long sum = (unsigned long)work(0);
    for (long index = 1; index < thread_count; index++) {
        void *result;
        pthread_join(threads[index], &result);
        sum += (unsigned long)result;
    }
    printf("%lu\n", sum);
}
