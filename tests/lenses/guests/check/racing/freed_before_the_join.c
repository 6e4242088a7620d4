// SAYS: the main thread frees
// SAYS: at offset 4 in a block of size 8, which was allocated here
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *fill(void *pair) {
    ((int *)pair)[1] = 7; // RACE
    return 0;
}

int main(void) {
    int *pair = malloc(2 * sizeof(int));
    pthread_t thread;
    pthread_create(&thread, 0, fill, pair);
    usleep(100000);
    free(pair); // RACE
    pthread_join(thread, 0);
}
