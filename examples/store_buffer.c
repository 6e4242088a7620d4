// Each thread raises its own flag, and goes in only if the other's is down. No order of the four accesses lets both
// in, and yet x86 does: a store may still wait in its core's buffer when the load after it runs.
//
//   cutaway explore examples/store_buffer.c
//   cutaway explore --memory-model sc examples/store_buffer.c
//   cutaway explore -DFENCED examples/store_buffer.c
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int wants[2];
static atomic_int inside;

static void *try_to_enter(void *argument) {
    const long me = (long)argument;
    atomic_store_explicit(&wants[me], 1, memory_order_release);
#ifdef FENCED
    atomic_thread_fence(memory_order_seq_cst);
#endif
    if (!atomic_load_explicit(&wants[1 - me], memory_order_acquire)) inside++;
    return NULL;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, try_to_enter, (void *)1);
    try_to_enter((void *)0);
    pthread_join(other, NULL);
    printf("%d went in\n", inside);
}
