// Eight threads that each take one lock, and leave by pthread_exit.
#include <pthread.h>
#include <stdio.h>

enum { thread_count = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int visitors;

static void *visit(void *unused) {
    pthread_mutex_lock(&lock);
    visitors++;
    pthread_mutex_unlock(&lock);
    pthread_exit(unused);
}

int main(void) {
    pthread_t threads[thread_count];
    for (int i = 0; i < thread_count; i++) pthread_create(&threads[i], NULL, visit, NULL);
    for (int i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
    printf("%d\n", visitors);
}
