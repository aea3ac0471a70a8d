/* Binary searches in a sorted table, whose rows are reached by pointer. */
#include <stdio.h>
#include <stdlib.h>

#define KEY_OF(row) ((row)->key)

struct row { unsigned key, price; char note[56]; };

static const struct row *find(const struct row *rows, size_t n, unsigned key) {
    size_t low = 0;
    for (size_t half; (half = n / 2); n -= half) low += KEY_OF(&rows[low + half]) <= key ? half : 0;
    return &rows[low];
}

unsigned look_up(const struct row *rows, size_t n, unsigned seed) {
    unsigned total = 0;
    for (size_t k = 0; k < n / 8; k++) total += find(rows, n, (seed = seed * 1664525 + 1013904223) % (3 * n))->price;
    return total;
}

int main(int count, char **arguments) {
    size_t n = atoi(arguments[1]);
    struct row *rows = calloc(n, sizeof *rows);
    for (size_t i = 0; i < n; i++) rows[i].key = 3 * i, rows[i].price = i % 100;
    unsigned total = 0;
    for (int frame = 0; frame < 8; frame++) total += look_up(rows, n, frame);
    printf("%u\n", total);
}
