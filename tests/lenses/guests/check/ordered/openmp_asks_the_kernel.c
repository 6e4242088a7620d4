// Each call has the kernel fill one buffer of the runtime's.
#include <omp.h>
#include <stdio.h>

int main(void) {
    int answers = 0;
#pragma omp parallel num_threads(3) reduction(+ : answers)
    answers += omp_get_num_procs() > 0;
    printf("%d\n", answers);
}
