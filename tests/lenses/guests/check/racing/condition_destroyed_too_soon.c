// SAYS: 'changed'
#include <pthread.h>

pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

static void *announce(void *unused) {
    pthread_cond_signal(&changed); // RACE
    return 0;
}

int main(void) {
    pthread_t one;
    pthread_create(&one, 0, announce, 0);
    pthread_cond_destroy(&changed); // RACE
    pthread_join(one, 0);
}
