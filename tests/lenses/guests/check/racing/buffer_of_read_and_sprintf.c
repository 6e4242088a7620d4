// SAYS: 'line[0]'
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

char line[32];

static void *receive(void *unused) {
    if (read(open("/dev/zero", O_RDONLY), line, 8) != 8) puts("short"); // RACE
    return unused;
}

int main(int count, char **words) {
    pthread_t thread;
    pthread_create(&thread, 0, receive, words);
    sprintf(line, "%d", count); // RACE
    pthread_join(thread, 0);
}
