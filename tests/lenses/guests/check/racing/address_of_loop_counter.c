// SAYS: 'i'
#include <pthread.h>
#include <stdio.h>

static void *greet(void *number) {
    printf("%d\n", *(int *)number); // RACE
    return 0;
}

static void greet_all(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) // RACE
        pthread_create(&threads[i], 0, greet, &i);
    for (int k = 0; k < 3; k++) pthread_join(threads[k], 0);
}

int main(void) {
    greet_all();
}
