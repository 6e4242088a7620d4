// SAYS: 'square'
// SAYS: Make the variable private
#include <stdio.h>

volatile int square;
int cubes[64];

int main(void) {
#pragma omp parallel num_threads(3)
    ;
#pragma omp parallel for num_threads(3)
    for (int i = 0; i < 64; i++) {
        square = i * i, cubes[i] = square * i; // RACE
    }
}
