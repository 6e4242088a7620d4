// A hot loop that misses in the caches, with three mistakes: an overflow, a branch on an undefined value, and a leak.
#include <stdio.h>
#include <stdlib.h>

enum { count = 1 << 14 };

// The comparison ends one page and the branch starts the next, so the two are translated apart.
static void branch_across_pages(int value)
{
    __asm__ volatile("jmp 1f; .balign 4096; .skip 4093; 1: cmpl $1, %0; je 2f; nop; 2:" : : "a"(value) : "cc");
}

int main(void)
{
    int *values = calloc(count, sizeof *values);
    long sum = 0;
    for (int i = 0; i <= count; i++)
        sum += values[i * 17 % count] + values[i];
    free(values);
    branch_across_pages(*(int *)malloc(sizeof(int)));
    printf("%d\n", sum > 0);
}
