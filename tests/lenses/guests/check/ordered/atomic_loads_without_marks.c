// Each of these loads is an ordinary instruction that no mark announces.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef atomic_int flag;
typedef volatile int spin_lock;

struct job {
    int input;
    flag is_ready;
};

static _Alignas(8) char pool[64];
static _Atomic long total;
static spin_lock lock;
static int guarded, largest, bits;

static void *work(void *argument) {
    struct job *job = argument;
    struct job *pooled = (struct job *)pool;
    while (!job->is_ready || !pooled->is_ready) {}
    total += job->input + pooled->input;

    while (__sync_lock_test_and_set(&lock, 1)) {
        while (lock) {}
    }
    guarded++;
    __sync_lock_release(&lock);

    int old;
    do {
        old = largest;
    } while (!__sync_bool_compare_and_swap(&largest, old, old + 2));
    return (void *)(long)__sync_fetch_and_or(&bits, 4);
}

int main(void) {
    struct job *job = calloc(1, sizeof *job);
    struct job *pooled = (struct job *)pool;
    pthread_t threads[3];
    for (int index = 0; index < 3; index++) pthread_create(&threads[index], 0, work, job);
    job->input = pooled->input = 1;
    job->is_ready = 1;
    pooled->is_ready = 1;
    for (int index = 0; index < 3; index++) pthread_join(threads[index], 0);
    printf("%ld %d %d %d\n", total, guarded, largest, bits);
    free(job);
}
