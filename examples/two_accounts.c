// Two tellers move money in opposite directions, and main looks at a balance without its lock.
#include <pthread.h>
#include <stdio.h>

struct account {
    pthread_mutex_t lock;
    long balance;
};

struct account savings = {PTHREAD_MUTEX_INITIALIZER, 100};
struct account wallet = {PTHREAD_MUTEX_INITIALIZER, 100};

void transfer(struct account *from, struct account *to, long amount) {
    pthread_mutex_lock(&from->lock);
    pthread_mutex_lock(&to->lock);
    from->balance -= amount;
    to->balance += amount;
    pthread_mutex_unlock(&to->lock);
    pthread_mutex_unlock(&from->lock);
}

void *save(void *unused) {
    transfer(&wallet, &savings, 10);
    return unused;
}

void *spend(void *unused) {
    transfer(&savings, &wallet, 30);
    return unused;
}

int main(void) {
    pthread_t teller;
    pthread_create(&teller, NULL, save, NULL);
    pthread_join(teller, NULL);

    pthread_create(&teller, NULL, spend, NULL);
    printf("%ld\n", savings.balance);
    pthread_join(teller, NULL);
    return 0;
}
