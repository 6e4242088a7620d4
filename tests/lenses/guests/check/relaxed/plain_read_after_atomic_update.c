// SAYS: Only one of the two accesses is atomic
#include <pthread.h>
#include <unistd.h>

long hits;

static void *count(void *unused) {
    __sync_fetch_and_add(&hits, 1); // RACE
    return 0;
}

int main(void) {
    pthread_t one;
    pthread_create(&one, 0, count, 0);
    usleep(10000);
    const long seen = hits; // RACE
    pthread_join(one, 0);
    return seen > 1;
}
