// SAYS: the result of localtime
// SAYS: Call localtime_r instead
#include <pthread.h>
#include <time.h>

static void *find_hour(void *unused) {
    const time_t now = time(0);
    return (void *)(long)localtime(&now)->tm_hour; // RACE
}

int main(void) {
    pthread_t one, two;
    pthread_create(&one, 0, find_hour, 0);
    pthread_create(&two, 0, find_hour, 0);
    pthread_join(one, 0);
    pthread_join(two, 0);
}
