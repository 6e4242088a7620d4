#include <pthread.h>
#include <stdio.h>

#ifndef GAP
#define GAP 1
#endif

_Alignas(64) long hits[2 * GAP];

void *count(void *argument) {
    long me = (long)argument;
    for (int i = 0; i < 400000; i++) {
        // Each thread has a counter of its own.
        hits[me * GAP]++;
    }
    return NULL;
}

int main(void) {
    pthread_t one, other;
    pthread_create(&one, NULL, count, (void *)0);
    pthread_create(&other, NULL, count, (void *)1);
    pthread_join(one, NULL);
    pthread_join(other, NULL);
    printf("%ld\n", hits[0] + hits[GAP]);
    return 0;
}
