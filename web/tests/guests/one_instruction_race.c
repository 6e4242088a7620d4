// At -O2 the increment is one instruction, so only a store buffer lets the other thread come between its read and its write.
#include <pthread.h>
#include <stdio.h>

int count;

void *work(void *unused)
{
    count++;
    return unused;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    printf("%d\n", count);
}
