// SAYS: Take it for writing
#include <pthread.h>

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
int hits;

static void *look_up(void *unused) {
    pthread_rwlock_rdlock(&lock);
    hits++; // RACE
    pthread_rwlock_unlock(&lock);
    return unused;
}

int main(void) {
    pthread_t one, two;
    pthread_create(&one, 0, look_up, 0);
    pthread_create(&two, 0, look_up, 0);
    pthread_join(one, 0);
    pthread_join(two, 0);
}
