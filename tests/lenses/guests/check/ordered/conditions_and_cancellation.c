#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_t consumer;
static int *slot, total, waiting, setting;

static void clean_up(void *unused) {
    waiting = unused != 0;
    pthread_mutex_unlock(&lock);
}

static void start(void);

static void *consume(void *unused) {
    pthread_once(&once, start);
    pthread_mutex_lock(&lock);
    pthread_cleanup_push(clean_up, unused);
    for (;;) {
        waiting = setting;
        while (slot == 0) pthread_cond_wait(&changed, &lock);
        total += *slot;
        free(slot);
        slot = 0;
        pthread_cond_broadcast(&changed);
    }
    pthread_cleanup_pop(0);
    return 0;
}

// The first thread starts in the middle of a pthread_once, and the mutex is held across that.
static void start(void) {
    pthread_create(&consumer, 0, consume, 0);
    setting = 1;
}

int main(void) {
    pthread_mutex_lock(&lock);
    pthread_once(&once, start);
    for (int i = 1; i <= 20; i++) {
        slot = malloc(sizeof(int));
        *slot = i;
        pthread_cond_broadcast(&changed);
        while (slot != 0) pthread_cond_wait(&changed, &lock);
    }
    waiting += 2;
    pthread_mutex_unlock(&lock);
    pthread_cancel(consumer);
    pthread_join(consumer, 0);
    printf("%d %d\n", total, waiting);
}
