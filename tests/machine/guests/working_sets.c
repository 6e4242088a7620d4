// Sweeps and random walks over about as many lines as a first-level cache holds, with pauses in which nothing misses.
#include <stdio.h>

enum { line = 64, most_lines = 1200 };

static volatile char memory[most_lines * 8 * line];

int main(void) {
    unsigned state = 1, sum = 0;
    for (unsigned lines = 20; lines < most_lines; lines += lines / 4) {
        for (unsigned stride = 1; stride <= 8; stride *= 8) {
            for (unsigned step = 0; step < 3 * lines; step++) {
                sum += memory[step % lines * stride * line];
            }
            for (unsigned step = 0; step < 3 * lines; step++) {
                state = state * 1103515245 + 12345;
                memory[(state >> 8) % lines * stride * line + (state >> 28)]++;
            }
        }
        for (unsigned step = 0; step < 40 * lines; step++) {
            sum += memory[step % 3 * line];
        }
    }
    printf("%u\n", sum);
    return 0;
}
