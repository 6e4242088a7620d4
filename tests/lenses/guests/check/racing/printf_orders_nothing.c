// The locks inside stdio and malloc are not the program's.
// SAYS: 'served'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

int served;

static void *serve(void *unused) {
    printf("%p\n", unused);
    served++; // RACE
    free(malloc(5000));
    printf("%p\n", unused);
    return 0;
}

int main(void) {
    pthread_t one, two;
    pthread_create(&one, 0, serve, 0);
    pthread_create(&two, 0, serve, 0);
    pthread_join(one, 0);
    pthread_join(two, 0);
}
