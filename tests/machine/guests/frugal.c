// Jobs that touch much, but need little memory at any one moment.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { page = 4096, huge_page = 2 << 20, size = 256 * huge_page };

int main(int argc, char** argv) {
    const char* job = argv[argc - 1];
    char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    volatile char* bytes = memory;
    volatile long sum = 0;
    for (int round = 0; round < 1000000; round++) {
        sum += round & 1;
    }

    if (strcmp(job, "read") == 0) {
        for (long at = 0; at < size; at += 4 * page) {
            sum += bytes[at];
        }
    } else if (strcmp(job, "move-on") == 0) {
        for (long start = 0; start < size; start += huge_page) {
            for (long at = 0; at < huge_page / 2; at += page) {
                bytes[start + at] = 1;
            }
            madvise(memory + start, huge_page, MADV_DONTNEED);
        }
    } else {
        memcpy(memory, "\xb8....\xc3", 6);  // mov $number, %eax; ret
        for (int number = 0; number < 300000; number++) {
            memcpy(memory + 1, &number, sizeof number);
            sum += ((int (*)(void))memory)() & 1;
        }
    }
    printf("%ld\n", sum);
    return 0;
}
