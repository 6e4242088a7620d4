// SAYS: 'cells[
#include <pthread.h>

static pthread_barrier_t barrier;
int cells[2], sums[2];

static void *step(void *number) {
    long own = (long)number;
    for (int round = 0; round < 3; round++) {
        if (own == 0) cells[0] = round; // RACE
        pthread_barrier_wait(&barrier);
        sums[own] += cells[0]; // RACE
    }
    return 0;
}

int main(void) {
    pthread_t other;
    pthread_barrier_init(&barrier, 0, 2);
    pthread_create(&other, 0, step, (void *)1);
    step(0);
    pthread_join(other, 0);
}
