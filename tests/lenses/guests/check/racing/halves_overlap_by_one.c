// The loops are long enough to be compiled, and meet in one byte.
// SAYS: 'pixels[50001]'
#include <pthread.h>

unsigned char pixels[100000];

static void *brighten(void *start) {
    for (long i = (long)start; i <= (long)start + 50001 && i < 100000; i++) pixels[i] += i; // RACE
    return 0;
}

int main(void) {
    pthread_t one, two;
    pthread_create(&one, 0, brighten, (void *)0);
    pthread_create(&two, 0, brighten, (void *)50001);
    pthread_join(one, 0);
    pthread_join(two, 0);
}
