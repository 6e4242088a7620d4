// Prints which cores it may use. A parent and its child then count in shared memory without a lock, and the parent
// prints the total, which depends on every turn that they took.
static long call(long number, long a, long b, long c, long d, long e) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
    return number;
}

static void print(unsigned long number) {
    char digits[] = "00000000 ";
    for (int place = 7; place >= 0; place--, number /= 10) digits[place] += number % 10;
    call(1, 1, (long)digits, sizeof digits - 1, 0, 0);
}

void _start(void) {
    enum { MMAP = 9, FORK = 57, EXIT = 60, WAIT = 61, GET_AFFINITY = 204 };
    unsigned long cores = 0;
    call(GET_AFFINITY, 0, sizeof cores, (long)&cores, 0, 0);
    print(cores);

    volatile long *total = (long *)call(MMAP, 0, 4096, 3, 0x21, -1);
    const long child = call(FORK, 0, 0, 0, 0, 0);
    for (int round = 0; round < 400000; round++) ++*total;
    if (child != 0) {
        call(WAIT, child, 0, 0, 0, 0);
        print(*total);
    }
    call(EXIT, 0, 0, 0, 0, 0);
}
