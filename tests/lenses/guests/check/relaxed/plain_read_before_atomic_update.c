// SAYS: 'hits'
#include <pthread.h>
#include <unistd.h>

long hits;

static void *count(void *unused) {
    usleep(10000);
    __atomic_fetch_add(&hits, 1, __ATOMIC_SEQ_CST); // RACE
    return 0;
}

int main(void) {
    pthread_t one;
    pthread_create(&one, 0, count, 0);
    const long seen = hits; // RACE
    pthread_join(one, 0);
    return seen > 1;
}
