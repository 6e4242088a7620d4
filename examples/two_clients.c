// A server that gives each client a ticket, and two clients that ask at once. The server's threads share a counter
// without a lock, so both clients can get the same number:
//
//   cutaway explore --timers idle examples/two_clients.c
#include <arpa/inet.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { port = 8000, client_count = 2 };

static char last_ticket;

static void *answer(void *argument) {
    int connection = (int)(intptr_t)argument;
    char request;
    if (read(connection, &request, 1) == 1) {
        char ticket = ++last_ticket;
        write(connection, &ticket, 1);
    }
    close(connection);
    return NULL;
}

static void serve(const struct sockaddr_in *address) {
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (const struct sockaddr *)address, sizeof *address) != 0) _exit(1);
    listen(listener, client_count);
    for (;;) {
        pthread_t thread;
        pthread_create(&thread, NULL, answer, (void *)(intptr_t)accept(listener, NULL, NULL));
        pthread_detach(thread);
    }
}

// Gives 0 if there is no answer.
static int ask(const struct sockaddr_in *address) {
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    char ticket = 0;
    if (connect(connection, (const struct sockaddr *)address, sizeof *address) != 0) return 0;
    write(connection, "?", 1);
    read(connection, &ticket, 1);
    return ticket;
}

int main(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    pid_t server = fork();
    if (server == 0) serve(&address);
    sleep(1);

    pid_t clients[client_count];
    for (int i = 0; i < client_count; i++) {
        clients[i] = fork();
        if (clients[i] == 0) _exit(ask(&address));
    }
    for (int i = 0; i < client_count; i++) {
        int status;
        waitpid(clients[i], &status, 0);
        printf("client %d has ticket %d\n", i, WEXITSTATUS(status));
    }
    kill(server, SIGKILL);
    waitpid(server, NULL, 0);
}
