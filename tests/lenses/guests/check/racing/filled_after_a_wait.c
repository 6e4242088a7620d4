// The kernel finishes the call while another thread is the last to have run.
// SAYS: 'inbox[0]'
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

int ends[2];
char inbox[8];

static void *receive(void *unused) {
    struct iovec part = {inbox, 4};
    if (readv(ends[0], &part, 1) != 4) _exit(2); // RACE
    return unused;
}

int main(void) {
    pthread_t thread;
    if (pipe(ends) != 0) return 2;
    pthread_create(&thread, 0, receive, 0);
    usleep(1000);
    if (write(ends[1], "abcd", 4) != 4) return 2;
    inbox[0] = 1; // RACE
    pthread_join(thread, 0);
}
