#include <pthread.h>
#include <stdio.h>

enum { threads = 150 };

static pthread_barrier_t barrier;
static int cells[threads], sums[threads];

static void *work(void *number) {
    long own = (long)number;
    for (int round = 0; round < 2; round++) {
        cells[own] += own;
        pthread_barrier_wait(&barrier);
        sums[own] += cells[(own + 1) % threads];
        pthread_barrier_wait(&barrier);
    }
    return 0;
}

int main(void) {
    pthread_t workers[threads];
    long total = 0;
    pthread_barrier_init(&barrier, 0, threads);
    for (long i = 0; i < threads; i++) pthread_create(&workers[i], 0, work, (void *)i);
    for (int i = 0; i < threads; i++) pthread_join(workers[i], 0), total += sums[i];
    printf("%ld\n", total);
}
