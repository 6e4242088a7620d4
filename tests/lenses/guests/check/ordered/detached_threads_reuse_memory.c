// Nothing orders one worker with the next, which gets its stack, its thread-local variables and its heap blocks.
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static sem_t done;
static __thread char own_text[32];

static void *work(void *argument) {
    char local[64];
    char *block = malloc(100), *large = malloc(300000);
    sem_post(&done);
    snprintf(local, sizeof local, "worker %d", *(int *)argument);
    strcpy(own_text, local);
    strcpy(block, own_text);
    memset(large, block[0], 300000);
    memset(block, 0, malloc_usable_size(block));
    free(realloc(block, 200));
    free(large);
    free(argument);
    return 0;
}

int main(void) {
    sem_init(&done, 0, 0);
    for (int i = 0; i < 12; i++) {
        int *argument = malloc(sizeof(int));
        *argument = i;
        pthread_t thread;
        pthread_create(&thread, 0, work, argument);
        pthread_detach(thread);
        sem_wait(&done);
        usleep(20000);
    }
    puts("done");
}
