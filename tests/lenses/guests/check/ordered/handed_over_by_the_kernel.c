#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static int pipe_ends[2], sockets[2], event, parcels[4];
static char *message;
static sigset_t wake_up;

static void *receive(void *unused) {
    char byte;
    eventfd_t count;
    int signal, sum = 0;
    if (read(pipe_ends[0], &byte, 1) == 1) sum += parcels[0];
    if (recv(sockets[1], &byte, 1, 0) == 1) sum += parcels[1];
    free(message);
    if (eventfd_read(event, &count) == 0) sum += parcels[2];
    if (sigwait(&wake_up, &signal) == 0) sum += parcels[3];
    printf("%d\n", sum);
    return unused;
}

int main(void) {
    if (pipe(pipe_ends) != 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0) return 1;
    event = eventfd(0, 0);
    sigemptyset(&wake_up);
    sigaddset(&wake_up, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wake_up, 0);
    pthread_t thread;
    pthread_create(&thread, 0, receive, 0);
    parcels[0] = 1;
    if (write(pipe_ends[1], "x", 1) != 1) return 1;
    parcels[1] = 2;
    message = calloc(1, 1);
    if (writev(sockets[0], &(struct iovec){message, 1}, 1) != 1) return 1;
    parcels[2] = 4;
    eventfd_write(event, 1);
    parcels[3] = 8;
    pthread_kill(thread, SIGUSR1);

    // A child has only one thread, and memory of its own.
    if (fork() == 0) {
        parcels[0] = 0;
        execl("/bin/true", "true", (char *)0);
    }
    wait(0);
    pthread_join(thread, 0);
}
