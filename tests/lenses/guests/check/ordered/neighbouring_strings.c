// The library reads whole vectors, and so reads the other threads' strings too.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static char names[4][5];
static const char *volatile sample = "ab";

static void *work(void *own) {
    size_t sum = 0;
    for (int round = 0; round < 50; round++) {
        strcpy(own, sample);
        strcat(own, sample);
        sum += strlen(own) + (strchr(own, 'z') != 0) + (strcmp(own, sample) > 0) + strspn(own, sample);
        sum += (strstr(own, sample) != 0) + (memchr(own, 0, 5) != 0) + snprintf(0, 0, "%s", (char *)own);
        memset(own, 0, strlen(sample));
    }
    return (void *)sum;
}

int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, names[i]);
    for (int i = 0; i < 4; i++) {
        void *sum;
        pthread_join(threads[i], &sum);
        printf("%zu\n", (size_t)sum);
    }
}
