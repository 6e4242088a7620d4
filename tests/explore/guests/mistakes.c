// The argument names one small program. Tests find its lines by the words in their comments.
#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int counter;
static atomic_int ready;
static volatile sig_atomic_t flag;
static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;

struct account {
    int number;
    int balance;
};

static void both(void *(*first)(void *), void *(*second)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, second, argument);
    first(argument);
    pthread_join(thread, NULL);
}

static void *count(void *unused) {
    for (int i = 0; i < 2; i++) counter++; // counts
    return unused;
}

static void *count_locked(void *unused) {
    pthread_mutex_lock(&left);
    count(unused);
    pthread_mutex_unlock(&left);
    return unused;
}

static void *deposit(void *argument) {
    struct account *account = argument;
    account->balance = 5; // deposits
    return NULL;
}

static void *audit(void *argument) {
    struct account *account = argument;
    assert(account->balance == 5); // audits
    return NULL;
}

static void *publish(void *unused) {
    counter = 7;
    atomic_store_explicit(&ready, 1, memory_order_release);
    return unused;
}

static void *await(void *unused) {
    while (!ready) continue;
    printf("%d", counter);
    return unused;
}

static void lock_both(pthread_mutex_t *first, pthread_mutex_t *second) {
    pthread_mutex_lock(first);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
}

static void *left_first(void *unused) {
    lock_both(&left, &right);
    return unused;
}

static void *right_first(void *unused) {
    lock_both(&right, &left);
    return unused;
}

static void set_flag(int signal) {
    int saved = errno;
    kill(-99, signal);
    flag++;
    errno = saved;
}

static void chatter(int signal) {
    write(1, "", 0);
    printf("%d", signal); // chatters
}

static void signal_from_child(void) {
    signal(SIGUSR1, set_flag);
    if (fork() == 0) _exit(kill(getppid(), SIGUSR1));
}

int main(int argc, char **argv) {
#define IS(name) (argc > 1 && strcmp(argv[1], name) == 0)
    if (IS("count") || IS("lock")) {
        both(IS("lock") ? count_locked : count, IS("lock") ? count_locked : count, NULL);
        printf("%d", counter);
    } else if (IS("heap")) {
        both(deposit, audit, calloc(1, sizeof(struct account)));
    } else if (IS("atomic")) {
        both(await, publish, NULL);
    } else if (IS("deadlock")) {
        both(left_first, right_first, NULL);
    } else if (IS("flag")) {
        signal_from_child();
        while (!flag) errno = 0;
    } else if (IS("lost")) {
        signal_from_child();
        flag += 10; // adds
        wait(NULL);
        printf("%d", flag);
    } else if (IS("spin")) {
        signal_from_child();
        flag = 0;
        while (!flag) continue; // spins
    } else if (IS("unsafe")) {
        signal(SIGUSR1, chatter);
        raise(SIGUSR1);
    } else if (IS("reap")) {
        for (int i = 1; i <= 3; i++) {
            if (fork() == 0) exit(i);
        }
        for (int status; wait(&status) > 0;) printf("%d", WEXITSTATUS(status));
    } else if (IS("tree")) {
        for (int i = 0; i < 3; i++) fork();
        puts("hello");
    } else if (IS("buffer")) {
        puts("once");
        fork();
    } else if (IS("sleep")) {
        if (fork() == 0) {
            sleep(1);
            return putchar('c') < 0;
        }
        putchar('p');
    } else if (IS("alarm")) {
        signal(SIGALRM, set_flag);
        alarm(1);
        while (!flag) continue;
        for (time_t start = time(NULL); time(NULL) == start;) continue;
        printf("late");
    } else if (IS("input")) {
        char letter = 0;
        pid_t child = fork();
        read(0, &letter, 1);
        if (child != 0) wait(NULL);
        putchar(letter);
    } else if (IS("files")) {
        fork();
        fputs("new", fopen("made.txt", "a"));
        unlink("kept.txt");
    } else if (IS("bomb")) {
        for (;;) fork();
    } else if (IS("endless")) {
        if (fork() == 0) return puts("child") < 0;
        for (unsigned long i = 0;; i++) continue;
    } else if (IS("stuck")) {
        for (;;) continue;
    } else if (IS("flood")) {
        for (;;) puts("more and more");
    }
}
