// SAYS: 'bank.balance'
// SAYS: holds 'inner'
// SAYS: holds 'outer'
#include <pthread.h>

static pthread_mutex_t inner = PTHREAD_MUTEX_INITIALIZER, outer = PTHREAD_MUTEX_INITIALIZER;
struct { long number, balance; } bank;

static void *deposit(void *lock) {
    pthread_mutex_lock(lock);
    bank.balance += 10; // RACE
    pthread_mutex_unlock(lock);
    return 0;
}

int main(void) {
    pthread_t one, two;
    pthread_create(&one, 0, deposit, &inner);
    pthread_create(&two, 0, deposit, &outer);
    pthread_join(one, 0);
    pthread_join(two, 0);
}
