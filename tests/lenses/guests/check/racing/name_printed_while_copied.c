// SAYS: 'name[
#include <pthread.h>
#include <stdio.h>
#include <string.h>

char name[64] = "nobody";

static void *rename_to(void *text) {
    strcpy(name, text); // RACE
    return 0;
}

int main(int count, char **words) {
    pthread_t thread;
    pthread_create(&thread, 0, rename_to, words[count - 1] + strlen(words[count - 1]) - 4);
    printf("hello, %s\n", name); // RACE
    pthread_join(thread, 0);
}
