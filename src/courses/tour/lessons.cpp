#include "courses/tour/lessons.h"

#include "base/lists.h"
#include "base/messages.h"

namespace cutaway::tour {
namespace {

std::vector<Lesson> on_data() {
    return {
        {"integers",
         tr("Integers"),
         {"examples/tour/balance.c"},
         tr("Both numbers are positive. What does the program print?"),
         {"run --quiet examples/tour/balance.c", "explain int 30000 + 10000 --type short"},
         tr("It prints -25536. The sum, 40000, fits in 16 bits, but it sets the highest one, and in a short that bit "
            "weighs -32768. So the result is 65536 too small, and nothing warns of it.")},
        {"floats",
         tr("Floating point"),
         {"examples/tour/tenths.c"},
         tr("Is 0.1 + 0.2 equal to 0.3?"),
         {"run --quiet examples/tour/tenths.c", "explain float 0.1 + 0.2 --format f64"},
         tr("No. A tenth has no end in binary, so 0.1 and 0.2 are both rounded up a little. Their sum is rounded up "
            "again, and lands on the double just above the one that is nearest to 0.3.")},
        {"types",
         tr("C types and declarations"),
         {"examples/tour/declarations.c"},
         tr("The two declarations differ by a pair of parentheses. How large is each variable?"),
         {"run --quiet examples/tour/declarations.c", "explain decl 'int *rows[3]'", "explain decl 'int (*row)[3]'"},
         tr("rows is three pointers, 24 bytes; row is one pointer, 8 bytes. Read outwards from the name: [] binds "
            "more tightly than *, unless parentheses say otherwise.")},
        {"preprocessor",
         tr("The preprocessor"),
         {"examples/tour/square.c"},
         tr("i + 1 is 4. Does the program print 16?"),
         {"run --quiet examples/tour/square.c", "explain macro '#define SQUARE(x) x * x' 'SQUARE(i + 1)'"},
         tr("It prints 7. A macro pastes text and knows nothing of values, so the compiler sees i + 1 * i + 1. Put "
            "parentheses around each use of x and around the whole, or write a function.")},
    };
}

std::vector<Lesson> on_machine_code() {
    return {
        {"machine-code",
         tr("Machine code"),
         {"examples/tour/element.c"},
         tr("array[i + 2] takes an addition, a multiplication by 8, another addition and a load. How many "
            "instructions is that?"),
         {"explain insn 48 8b 44 f7 10",
          "view --cflags=-Og --line 2 --show source,instructions,registers,memory examples/tour/element.c"},
         tr("One. An x86 address is a base, plus an index times 1, 2, 4 or 8, plus a constant. In the page, array is "
            "in %rdi and i is in %rsi; press i, and the element arrives in %rax.")},
        {"procedures",
         tr("Procedures and the stack"),
         {"examples/factorial.c"},
         tr("When line 6 runs, how many variables called n are there, and how does each call know where to return?"),
         {"view --line 6 examples/factorial.c"},
         tr("Four, one in each call's frame. The call instruction pushes the address to return to, which is the top "
            "slot of each frame. In the page, press o to return from one call, and O to go back to where one was "
            "made.")},
        {"overruns",
         tr("Overruns and their defences"),
         {"examples/overrun.c"},
         tr("The second name does not fit in the buffer. Where do its other letters go, and what can stop the harm?"),
         {"run --quiet --cflags=-fno-stack-protector examples/overrun.c",
          "run --quiet --cflags=-fstack-protector examples/overrun.c",
          "view --finding 1 --cflags=-fno-stack-protector examples/overrun.c"},
         tr("They run over the saved %rbp and the return address, so greet returns to wherever the letters spell. "
            "The stack protector puts a secret word, the canary, in their way, and ends the program if it changes. "
            "Random addresses (--aslr) and a stack that cannot be executed make the overrun harder to aim, but only "
            "a check of the length prevents it. The page opens at the first stray write; step on with the right "
            "arrow.")},
        {"objects",
         tr("Structs and objects"),
         {"examples/tour/shapes.cpp"},
         tr("The members of a Circle take 10 bytes. How large is a Circle?"),
         {"explain layout examples/tour/shapes.cpp Circle"},
         tr("32 bytes. An object with virtual functions starts with a hidden pointer to their table. Padding then "
            "puts the double at a multiple of 8, and rounds the size up so that it is aligned in an array too.")},
    };
}

std::vector<Lesson> on_speed() {
    return {
        {"pipelining",
         tr("Y86-64 and pipelining"),
         {"examples/y86/sum.ys"},
         tr("A pipeline can finish an instruction in every cycle. Why does this program take more cycles than it has "
            "instructions?"),
         {"y86 run examples/y86/sum.ys"},
         tr("Three things put bubbles into the pipeline. An instruction waits one cycle for a word that the one "
            "before it loads, a wrongly predicted jump wastes two, and ret waits three for its address.")},
        {"optimisation",
         tr("Optimisation"),
         {"examples/tour/spaces.c"},
         tr("The two functions give the same count. Where does the program's time go?"),
         {"run examples/tour/spaces.c"},
         tr("Nearly all of it goes to strlen. The first loop's condition measures the whole text again for each "
            "character, so its cost grows with the square of the length. A compiler may move the call out only when "
            "it can prove that the text does not change.")},
        {"caches",
         tr("Caches"),
         {"examples/transpose.c"},
         tr("Line 17 touches each element of a and of b once. In a cache of 1K with 32-byte lines, which array "
            "misses more?"),
         {"view --l1d 1K,1,32 --line 19 --show source,caches examples/transpose.c"},
         tr("b does, on every access. Along a row of a, one miss brings in eight ints. Down a column of b, each int "
            "is on another line, and those lines evict one another before the next column can use them. In the page, "
            "choose a and then b above the grid, and press M to go back to a miss.")},
    };
}

std::vector<Lesson> on_running_programs() {
    return {
        {"linking",
         tr("Linking"),
         {"examples/link/silent/display.c", "examples/link/silent/sensor.c"},
         tr("One file says that temperature is an int, and the other that it is a double. Who notices? And how does "
            "the call find printf, which is in neither?"),
         {"link examples/link/silent/display.c examples/link/silent/sensor.c -o display", "run --quiet ./display",
          "view --show source,instructions,linking examples/link/silent/display.c examples/link/silent/sensor.c"},
         tr("Usually nobody: a compiler sees one file, and a linker matches only names, so the program prints half "
            "of a double's bits as an int. printf is found at its first call. In the page, press p to run to that "
            "call, i to follow it through the PLT, and P to see its slot of the GOT filled in.")},
        {"processes",
         tr("Processes"),
         {"examples/tour/forks.c"},
         tr("What can this program print?"),
         {"run --quiet examples/tour/forks.c", "explore examples/tour/forks.c",
          "view --line 11 --show source,output,kernel examples/tour/forks.c"},
         tr("abc or bac. After fork, either process may run first; but wait holds the parent until the child has "
            "ended, so c is always last. The page shows one of the two orders, with a lane for each process.")},
        {"signals",
         tr("Signals"),
         {"examples/tour/signals.c"},
         tr("The signal is sent three times while it is blocked. How often does the handler run?"),
         {"run --quiet examples/tour/signals.c", "view --line 17 --show source,output,kernel examples/tour/signals.c"},
         tr("Once. The kernel keeps one pending bit for each signal, so the second and third are lost. That is why "
            "a handler for SIGCHLD must reap children in a loop. In the page, the signal is pending and blocked; "
            "step on, and the handler runs.")},
        {"jumps",
         tr("Non-local jumps"),
         {"examples/tour/jumps.c"},
         tr("Three calls of descend are under way when longjmp runs. Which of them get to print?"),
         {"run --quiet examples/tour/jumps.c", "view --line 8 examples/tour/jumps.c"},
         tr("None. longjmp puts back the stack pointer and the other registers that setjmp saved, so setjmp returns "
            "a second time and the three frames are simply abandoned. In the page, one step makes them vanish.")},
        {"virtual-memory",
         tr("Virtual memory"),
         {"examples/tour/copies.c"},
         tr("Parent and child print the same address and different numbers. How can one address hold both?"),
         {"run --quiet examples/tour/copies.c", "view --line 11 --show source,output,paging examples/tour/copies.c"},
         tr("Each process has its own page tables, which lead the same address to different frames. fork copies no "
            "page: it shares them all, read-only, and a page is copied when it is first written. In the page, press "
            "i until pages[2][0] is the next access, and watch its frame change as you step on.")},
        {"allocation",
         tr("Allocation"),
         {"examples/tour/nodes.c"},
         tr("This program prints 7 and ends normally. Is it correct?"),
         {"run --quiet examples/tour/nodes.c", "check examples/tour/nodes.c", "view --finding 1 examples/tour/nodes.c"},
         tr("No. sizeof(node) is the size of the pointer, so next lies outside the block. It seems to work only "
            "because malloc rounds small blocks up. Write sizeof *node.")},
        {"io",
         tr("Input and output"),
         {"examples/tour/positions.c"},
         tr("One letter is read through each of three descriptors of one file. Which letters?"),
         {"run --quiet examples/tour/positions.c",
          "view --line 14 --show source,output,kernel examples/tour/positions.c"},
         tr("##i. The position belongs to the open file, not to the descriptor. Each open makes a new open file, "
            "while dup makes another descriptor for the same one. In the page, two descriptors lead to one open "
            "file, and two open files to one v-node.")},
        {"threads",
         tr("Threads"),
         {"examples/tour/counter.c"},
         tr("Two threads each add 1 a million times. Is the total two million?"),
         {"run --quiet examples/tour/counter.c", "explore --cflags -DTIMES=2 examples/tour/counter.c"},
         tr("It need not be. counter++ is a load, an addition and a store, and while one thread is between them, "
            "the other's work can be stored over. Even if each thread adds only twice, the total can be 2, 3 or 4. A "
            "mutex around the line makes the three steps one.")},
        {"false-sharing",
         tr("False sharing"),
         {"examples/tour/neighbours.c"},
         tr("Two threads each add to a counter of their own, on a core of their own. Are they twice as fast as on one "
            "core?"),
         {"run --cores 1,2 examples/tour/neighbours.c", "run examples/tour/neighbours.c",
          "run --cores 1,2 -DGAP=8 examples/tour/neighbours.c",
          "view --line 14 --show source,cores examples/tour/neighbours.c"},
         tr("No, they are slower. The counters lie in one cache line, and only one core at a time may write to a line, "
            "so it goes back and forth between them. With 64 bytes from one counter to the next, the speed-up comes. "
            "In the page, press > a few times to watch one core take the line from the other.")},
        {"store-buffers",
         tr("Store buffers"),
         {"examples/store_buffer.c"},
         tr("Each thread raises its flag before it looks at the other's. Can both go in?"),
         {"explore --memory-model sc examples/store_buffer.c", "explore examples/store_buffer.c",
          "explore -DFENCED examples/store_buffer.c"},
         tr("On x86 they can, though no order of the four accesses allows it. A store waits in its core's buffer, and "
            "the load after it does not wait for that. So each thread may read the other's flag while its own is not "
            "yet in memory. A fence between the store and the load empties the buffer first. To watch it, give the "
            "schedule to 'cutaway view --show source,cores'.")},
    };
}

}  // namespace

std::vector<Lesson> lessons() {
    std::vector<Lesson> all = on_data();
    for (const auto topic : {on_machine_code, on_speed, on_running_programs}) {
        extend(all, topic());
    }
    return all;
}

}  // namespace cutaway::tour
