// Hot loops that go against what an optimized trace expects of them.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { page = 4096, pages = 24, size = page * pages };

struct __attribute__((packed)) record {
    long first, second, third;
};

static char* memory;
static unsigned long sum;
static jmp_buf way_out;

// The members of some records lie on two pages, and the first touch of each page faults.
static __attribute__((noinline)) void update_records(char* start) {
    for (char* at = start; at + sizeof(struct record) <= start + size; at += 29) {
        volatile struct record* record = (struct record*)at;
        const long first = record->first;
        if (first % 3 != 1) record->third = first + record->second + (long)sum++;
    }
}

static void allow_writing(int signal, siginfo_t* info, void* context) {
    (void)signal, (void)context;
    sum += (char*)info->si_addr - memory;
    mprotect((void*)((long)info->si_addr & -page), page, PROT_READ | PROT_WRITE);
}

static __attribute__((noinline)) long twice(long n) {
    return 2 * n;
}

static __attribute__((noinline)) long escape(long n) {
    if (n % 97 == 0) longjmp(way_out, 1);
    return twice(n) + 1;
}

static __attribute__((noinline)) long descend(long n) {
    volatile long frame[5] = {n};
    return n == 0 ? 0 : descend(n - 1) + frame[0];
}

static void call_about(void) {
    long (*volatile function)(long) = twice;
    for (volatile long n = 1; n < 3000; n++) {
        if (n % 500 == 0) function = function == twice ? escape : twice;
        if (setjmp(way_out) == 0) sum += function(n);
    }
    sum += descend(9000);
}

// In one round the x87 store raises an unmasked exception, and so ends its block early. The next round does not take the
// branch that all the others take.
static __attribute__((noinline)) void leave_a_block_midway(void) {
    static const unsigned short unmasked_invalid = 0x37e;
    static const double values[8] = {0, 0, 1e30};
    static const char skips[8] = {0, 0, 0, 1};
    long round = 0;
    int out;
    __asm__ volatile(
        "fldcw %[control]; jmp 1f\n"
        "1: fldl (%[values], %[round], 8); jmp 2f\n"
        "2: fistl %[out]; inc %[sum]; cmpb $0, (%[skips], %[round]); jz 3f; jmp 4f\n"
        "3: add $1000, %[sum]\n"
        "4: fnclex; fstp %%st(0); inc %[round]; cmp $8, %[round]; jb 1b; fninit"
        : [round] "+r"(round), [sum] "+r"(sum), [out] "=m"(out)
        : [control] "m"(unmasked_invalid), [values] "r"(values), [skips] "r"(skips)
        : "memory", "cc");
}

// Two processes want the same places in the flat window by turns.
static void take_turns(void) {
    int pipes[2][2];
    if (pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0) _exit(1);
    const int is_child = fork() == 0;
    char token = 1;
    for (int turn = 0; turn < 10; turn++) {
        if ((is_child || turn > 0) && read(pipes[is_child][0], &token, 1) != 1) _exit(1);
        for (int at = 0; at < size; at += page / 4) {
            token += memory[at]++;
        }
        if (write(pipes[!is_child][1], &token, 1) != 1) _exit(1);
    }
    if (is_child) _exit(0);
    wait(NULL);
}

int main(void) {
    memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    update_records(memory);
    call_about();
    leave_a_block_midway();

    const struct sigaction action = {.sa_sigaction = allow_writing, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    mprotect(memory, size, PROT_READ);
    update_records(memory);
    take_turns();

    // Two addresses for the same frames, and then two frames for the same address. The flat window is given up here.
    char* shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const int file = memfd_create("records", 0);
    if (ftruncate(file, size) != 0) return 1;
    for (int view = 0; view < 2; view++) {
        update_records(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    }
    const pid_t child = fork();
    if (child != 0) wait(NULL);
    update_records(memory);
    update_records(shared);
    for (int at = 0; at < size; at++) {
        sum = sum * 31 + memory[at] + shared[at];
    }
    printf("%lx\n", sum);
    return 0;
}
