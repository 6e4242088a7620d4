#include <omp.h>
#include <sched.h>
#include <stdio.h>

enum { size = 200 };
static int values[size], doubled[size], own;
#pragma omp threadprivate(own)

static int fibonacci(int n) {
    int left, right;
    if (n < 2) return n;
#pragma omp task shared(left)
    left = fibonacci(n - 1);
#pragma omp task shared(right)
    right = fibonacci(n - 2);
    sched_yield();
#pragma omp taskwait
    return left + right;
}

int main(void) {
    long sum = 0, critical = 0, named = 0, atomic = 0, locked = 0, ordered = 0, chain = 0, result = 0;
    double real = 0;
    int flag = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
    omp_set_num_threads(3);
    for (int round = 0; round < 2; round++) {
#pragma omp parallel for
        for (int i = 0; i < size; i++) values[i] = i + round;
#pragma omp parallel for schedule(dynamic, 7) reduction(+ : sum, real)
        for (int i = 0; i < size; i++) sum += values[size - 1 - i], real += i, sched_yield();
    }
    own = 5;
#pragma omp parallel copyin(own)
    {
        int copied, seen;
#pragma omp for reduction(+ : real)
        for (int i = 0; i < size; i++) doubled[i] = 2 * values[size - 1 - i], real += own;
#pragma omp critical
        critical += doubled[0] + doubled[size - 1];
#pragma omp critical(other)
        named++;
#pragma omp atomic
        atomic += 2;
#pragma omp atomic write
        flag = 1;
#pragma omp atomic read
        seen = flag;
        omp_set_lock(&lock);
        locked += seen;
        omp_unset_lock(&lock);
#pragma omp barrier
#pragma omp single copyprivate(copied)
        copied = critical + named + locked;
#pragma omp for ordered schedule(static, 1)
        for (int i = 0; i < 12; i++) {
#pragma omp ordered
            ordered = ordered * 2 + copied % 7;
        }
#pragma omp sections
        {
#pragma omp section
            values[0] = ordered;
#pragma omp section
            values[1] = ordered;
        }
#pragma omp single
        {
            result = fibonacci(7);
            for (int i = 0; i < 6; i++) {
#pragma omp task depend(inout : chain)
                chain = chain * 3 + i, sched_yield();
            }
#pragma omp taskloop grainsize(20)
            for (int i = 0; i < size; i++) values[i]++, sched_yield();
            result += values[0] + values[size - 1];
        }
#pragma omp master
        for (int i = 0; i < 6; i++) {
#pragma omp task
            doubled[i] = chain, sched_yield();
        }
    }
    printf("%ld %g %ld %ld %ld %ld %d\n", sum, real, atomic, ordered, chain, result, doubled[5]);
}
