// Four threads at five kinds of work, none with a race. The argument chooses one.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { threads = 4 };

static unsigned next_random(unsigned *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

// Each thread makes some rows of a product, and all read the same two factors.
enum { order = 400 };
static double left[order][order], right[order][order], product[order][order];

static long multiply(long own) {
    for (int i = own; i < order; i += threads) {
        for (int j = 0; j < order; j++) {
            double sum = 0;
            for (int k = 0; k < order; k++) sum += left[i][k] * right[k][j];
            product[i][j] = sum;
        }
    }
    return product[own][own];
}

// Heat spreads over a plate, with a barrier after each step.
enum { side = 400, steps = 100 };
static double plates[2][side][side];
static pthread_barrier_t barrier;

static long spread_heat(long own) {
    const int first = 1 + own * (side - 2) / threads, end = 1 + (own + 1) * (side - 2) / threads;
    for (int step = 0; step < steps; step++) {
        double(*from)[side] = plates[step % 2], (*to)[side] = plates[1 - step % 2];
        for (int i = first; i < end; i++) {
            for (int j = 1; j < side - 1; j++) {
                to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
            }
        }
        pthread_barrier_wait(&barrier);
    }
    return plates[0][first][1];
}

// One hash table, with a lock for each stripe of its buckets.
enum { buckets = 1 << 14, stripes = 64, updates = 200000 };
struct entry {
    struct entry *next;
    unsigned key, count;
};
static struct entry *table[buckets];
static pthread_mutex_t stripe_locks[stripes];

static long count_keys(long own) {
    unsigned state = own;
    long added = 0;
    for (int update = 0; update < updates; update++) {
        const unsigned key = next_random(&state) % (4 * buckets), bucket = key % buckets;
        pthread_mutex_lock(&stripe_locks[bucket % stripes]);
        struct entry *entry = table[bucket];
        while (entry != NULL && entry->key != key) entry = entry->next;
        if (entry == NULL) {
            entry = malloc(sizeof *entry);
            *entry = (struct entry){table[bucket], key, 0};
            table[bucket] = entry;
            added++;
        }
        entry->count++;
        pthread_mutex_unlock(&stripe_locks[bucket % stripes]);
    }
    return added;
}

// Two threads put messages into a bounded queue, and two take them out and free them.
enum { capacity = 256, messages = 100000 };
static char *queue[capacity];
static long put, taken;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_room = PTHREAD_COND_INITIALIZER, has_message = PTHREAD_COND_INITIALIZER;

static void produce(int number) {
    char *message = malloc(32);
    sprintf(message, "message %d", number);
    pthread_mutex_lock(&queue_lock);
    while (put - taken == capacity) pthread_cond_wait(&has_room, &queue_lock);
    queue[put++ % capacity] = message;
    pthread_cond_signal(&has_message);
    pthread_mutex_unlock(&queue_lock);
}

static long consume(void) {
    pthread_mutex_lock(&queue_lock);
    while (put == taken) pthread_cond_wait(&has_message, &queue_lock);
    char *message = queue[taken++ % capacity];
    pthread_cond_signal(&has_room);
    pthread_mutex_unlock(&queue_lock);
    const long length = strlen(message);
    free(message);
    return length;
}

static long pass_messages(long own) {
    long length = 0;
    for (int number = 0; number < messages; number++) {
        if (own % 2 == 0) produce(number);
        if (own % 2 == 1) length += consume();
    }
    return length;
}

// Each thread sorts an array of its own.
enum { items = 300000 };

static void merge_sort(unsigned *numbers, unsigned *spare, int count) {
    if (count < 2) return;
    const int half = count / 2;
    merge_sort(numbers, spare, half);
    merge_sort(numbers + half, spare, count - half);
    for (int low = 0, high = half, next = 0; next < count; next++) {
        const int takes_low = high == count || (low < half && numbers[low] <= numbers[high]);
        spare[next] = numbers[takes_low ? low++ : high++];
    }
    for (int i = 0; i < count; i++) numbers[i] = spare[i];
}

static long sort_numbers(long own) {
    unsigned state = own, *numbers = malloc(2 * items * sizeof *numbers);
    for (int i = 0; i < items; i++) numbers[i] = next_random(&state);
    merge_sort(numbers, numbers + items, items);
    const long median = numbers[items / 2];
    free(numbers);
    return median;
}

static const struct job {
    const char *name;
    long (*run)(long own);
} jobs[] = {{"matrices", multiply}, {"stencil", spread_heat}, {"table", count_keys},
            {"queue", pass_messages}, {"sort", sort_numbers}};
static const struct job *chosen = jobs;

static void *work(void *own) {
    return (void *)chosen->run((long)own);
}

int main(int count, char **words) {
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs && count > 1; i++) {
        if (strcmp(jobs[i].name, words[1]) == 0) chosen = &jobs[i];
    }
    for (int i = 0; i < order * order; i++) left[i / order][i % order] = right[i % order][i / order] = i % 7;
    for (int i = 0; i < side; i++) plates[0][i][0] = plates[1][i][0] = 1000;
    for (int i = 0; i < stripes; i++) pthread_mutex_init(&stripe_locks[i], NULL);
    pthread_barrier_init(&barrier, NULL, threads);

    pthread_t workers[threads];
    long total = 0;
    for (long own = 0; own < threads; own++) pthread_create(&workers[own], NULL, work, (void *)own);
    for (int own = 0; own < threads; own++) {
        void *result;
        pthread_join(workers[own], &result);
        total += (long)result;
    }
    printf("%ld\n", total);
}
