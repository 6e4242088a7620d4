// Two threads make the same calls, and each line marked RACE has the library write to memory that they share. With an
// argument, they hold a mutex meanwhile. The other lines leave the library to its own state, or share nothing.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static FILE *input;
static int number, listed, unreached, keys[3] = {3, 1, 2}, ends[2];
static char word[16], text[32], digits[] = "12 x", *rest, *end, *line;
static size_t room = 64;
static unsigned seed;
static time_t now, then = 86400;
static struct tm parts;
static struct timeval moment;
static struct timespec instant;
static struct stat status;
static sigset_t signals;
static int compare(const void *one, const void *other) { return 0; }

static void scan_list(const char *source, const char *format, ...) {
    va_list list;
    va_start(list, format);
    vsscanf(source, format, list); // RACE
    va_end(list);
}

static void *work(void *is_locked) {
    char own[] = "a b", other[] = "c d", name[64];
    int a, b, c, d, e;
    if (is_locked) pthread_mutex_lock(&mutex);
    sscanf("7", "%d", &number); // RACE
    sscanf("1 seven", "%*d %s", word); // RACE
    sscanf("1 x", "%d %d", &a, &unreached);
    scan_list("1 2 3 4 5 6", "%d %d %d %d %d %d", &a, &b, &c, &d, &e, &listed);
    getline(&line, &room, input); // RACE
    qsort(keys, 3, sizeof *keys, compare); // RACE
    strtok(own, " "); // RACE
    strtok_r(other, " ", &rest); // RACE
    strtol("5", &end, 10); // RACE
    a = atoi(digits);
    rand_r(&seed); // RACE
    drand48(); // RACE
    rand();
    localtime(&then); // RACE
    ctime(&then); // RACE
    gmtime_r(&then, &parts); // RACE
    ctime_r(&then, name);
    time(&now); // RACE
    gettimeofday(&moment, 0); // RACE
    clock_gettime(CLOCK_REALTIME, &instant); // RACE
    inet_ntop(AF_INET, "abcd", text, sizeof text); // RACE
    inet_ntoa((struct in_addr){1});
    sigemptyset(&signals); // RACE
    stat("/", &status); // RACE
    pipe(ends); // RACE
    if (is_locked) pthread_mutex_unlock(&mutex);
    return 0;
}

int main(int count, char **words) {
    pthread_t one, two;
    input = fmemopen("one\ntwo\n", 8, "r");
    line = malloc(room);
    pthread_create(&one, 0, work, words[1]);
    pthread_create(&two, 0, work, words[1]);
    digits[3] = 'y';
    pthread_join(one, 0);
    pthread_join(two, 0);
    free(line);
    fclose(input);
}
