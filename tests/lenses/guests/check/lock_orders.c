// Each letter of an argument takes a lock, and each argument is a thread's. They run one after another.
#include <pthread.h>
#include <string.h>

pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t third = PTHREAD_MUTEX_INITIALIZER, gate = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;

static void take(const char *letters) {
    static const char names[] = "abcgABCG";
    pthread_mutex_t *mutexes[] = {&first, &second, &third, &gate};
    if (*letters == '\0' || *letters == ',') return;
    if (*letters == 'r' || *letters == 'w') {
        (*letters == 'r' ? pthread_rwlock_rdlock : pthread_rwlock_wrlock)(&table);
        take(letters + 1);
        pthread_rwlock_unlock(&table);
        return;
    }
    // A capital only tries.
    long index = strchr(names, *letters) - names;
    (index < 4 ? pthread_mutex_lock : pthread_mutex_trylock)(mutexes[index % 4]);
    take(letters + 1);
    pthread_mutex_unlock(mutexes[index % 4]);
}

// At a comma, the thread gives up all its locks.
static void *work(void *letters) {
    take(letters);
    char *rest = strchr(letters, ',');
    return rest != 0 ? work(rest + 1) : 0;
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        pthread_t thread;
        pthread_create(&thread, 0, work, words[i]);
        pthread_join(thread, 0);
    }
}
