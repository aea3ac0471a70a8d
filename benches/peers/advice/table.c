#define HOT(X) X(unsigned, key) X(unsigned, price)
#define COLD_BYTES 56
#include "layout.h"

static size_t find(size_t n, unsigned key) {
    size_t low = 0;
    for (size_t half; (half = n / 2); n -= half) low += AT(low + half, key) <= key ? half : 0;
    return low;
}

TIMED unsigned look_up(size_t n, unsigned seed) {
    unsigned total = 0;
    for (size_t k = 0; k < n / 8; k++) {
        size_t row = find(n, (seed = seed * 1664525 + 1013904223) % (3 * n));
        total += AT(row, price);
    }
    return total;
}

int main(int count, char **arguments) {
    size_t n = atoi(arguments[1]);
    for (size_t i = 0; i < n; i++) AT(i, key) = 3 * i, AT(i, price) = i % 100;
    unsigned total = 0;
    FRAMES(total += look_up(n, frame));
    printf("%u\n", total);
}
