// Threads and processes that get in one another's way. With an argument, two threads count without a lock instead.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 6000, MOST_THREADS = 6, WORDS = 12000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static volatile long slots[MOST_THREADS];
static long locked, atomic, unlocked;
static unsigned words[2][WORDS];
static struct timespec latest_time;
static int times_gone_back;

static void on_threads(int count, void *(*work)(void *)) {
    pthread_t threads[MOST_THREADS];
    pthread_barrier_init(&barrier, NULL, count);
    for (long index = 0; index < count; index++) {
        pthread_create(&threads[index], NULL, work, (void *)index);
    }
    for (int index = 0; index < count; index++) {
        pthread_join(threads[index], NULL);
    }
}

static void *count(void *index) {
    for (int round = 0; round < ROUNDS; round++) {
        slots[(long)index]++;
        __atomic_fetch_add(&atomic, 1, __ATOMIC_RELAXED);
        if (round % 8 != 0) continue;
        pthread_mutex_lock(&lock);
        locked++;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void *count_in_one_instruction(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        __asm__ volatile("addl $1, %0" : "+m"(unlocked));
    }
    return unused;
}

// Each round reads what the others wrote in the last, with accesses that span lines, and in pages that come and go.
static void *exchange(void *index) {
    const long part = WORDS / 3, start = (long)index * part;
    for (int round = 0; round < 6; round++) {
        unsigned *own = mmap(NULL, sizeof words[0], PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(own, (char *)words[round % 2] + 3, sizeof words[0] - 3);
        for (long word = start; word < start + part; word++) {
            words[1 - round % 2][word] = own[word * 331 % WORDS] + word;
        }
        munmap(own, sizeof words[0]);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void *read_clock(void *index) {
    for (int round = 0; round < 200; round++) {
        for (volatile int pause = 0; pause < 37 * (long)index; pause++) {
        }
        struct timespec now;
        pthread_mutex_lock(&lock);
        clock_gettime(CLOCK_MONOTONIC, &now);
        times_gone_back += now.tv_sec == latest_time.tv_sec && now.tv_nsec < latest_time.tv_nsec;
        latest_time = now;
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

static void count_in_processes(void) {
    long *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = fork();
    for (int round = 0; round < 50 * ROUNDS; round++) {
        __atomic_fetch_add(shared, 1, __ATOMIC_RELAXED);
    }
    if (child == 0) _exit(0);
    wait(NULL);
    printf("processes %ld\n", *shared);
}

static void visit_each_cpu(void) {
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    int wrong = CPU_COUNT(&allowed) > sysconf(_SC_NPROCESSORS_ONLN);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed)) continue;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        wrong += sched_setaffinity(0, sizeof one, &one) != 0 || sched_getcpu() != cpu;
        if (fork() == 0) _exit(sched_getcpu() != cpu);
        int status;
        wait(&status);
        wrong += status != 0;
    }
    CPU_ZERO(&one);
    printf("affinity %d %d\n", wrong, sched_setaffinity(0, sizeof one, &one));
    sched_setaffinity(0, sizeof allowed, &allowed);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        on_threads(2, count_in_one_instruction);
        printf("%ld\n", unlocked);
        return 0;
    }
    on_threads(MOST_THREADS, count);
    printf("counts %ld %ld %ld\n", slots[1], atomic, locked);
    on_threads(3, exchange);
    printf("words %u\n", words[0][77] + words[0][WORDS - 1]);
    on_threads(4, read_clock);
    printf("clock %d\n", times_gone_back);
    count_in_processes();
    visit_each_cpu();
}
