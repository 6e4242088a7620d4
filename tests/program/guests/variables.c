#include <stddef.h>

typedef struct node {
    char tag;
    struct node *next;
    union {
        float ratio;
        unsigned char bytes[4];
    };
    unsigned low : 3, high : 13;
    short grid[2][3];
} node;

enum colour { RED = -1, GREEN = 200 };

node nodes[5];
const char *const words[2] = {"a", "b"};
int (*compare)(const void *, size_t);
double (*rows)[4];
enum colour colour;
struct hidden *handle;
int (*print)(const char *, ...);
void (*finish)(void);

int sum(int count) {
    static long calls;
    int total = 0;
    int table[count][3];
    for (int i = 0; i < count; i++) {
        table[i][0] = i;
        total += table[i][0];
    }
    calls++;
    return total;
}

int main(void) { return sum(4); }
