/* Records in the layout that -DLAYOUT_… chooses. `HOT` lists the fields in use, and `COLD_BYTES` is the size of the rest. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CAPACITY = 1002000, FLUSH_BYTES = 64 << 20 };
typedef struct { char bytes[COLD_BYTES]; } Cold;
#define ONE(type, name) type name;

#if defined(LAYOUT_aos)
static struct { HOT(ONE) Cold cold; } records[CAPACITY];
#define AT(i, name) records[i].name
#define COLD(i) records[i].cold
#elif defined(LAYOUT_aosoa8)
#define EIGHT(type, name) type name[8];
static struct { HOT(EIGHT) Cold cold[8]; } tiles[CAPACITY / 8] __attribute__((aligned(64)));
#define AT(i, name) tiles[(size_t)(i) / 8].name[(size_t)(i) % 8]
#define COLD(i) AT(i, cold)
#else
static Cold colds[CAPACITY];
#define COLD(i) colds[i]
#if defined(LAYOUT_hot_cold)
static struct { HOT(ONE) } hots[CAPACITY];
#define AT(i, name) hots[i].name
#else
#define COLUMN(type, name) static type name##_column[CAPACITY] __attribute__((aligned(64)));
HOT(COLUMN)
#define AT(i, name) name##_column[i]
#endif
#endif

#define TIMED __attribute__((noinline))

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* Runs eight frames. Prints the mean time of the first few, which start with cold caches, to standard error. */
#define FRAMES(work) do { \
    volatile char *flush = (char *)memset(malloc(FLUSH_BYTES), 1, FLUSH_BYTES); \
    int timed = atoi(arguments[2]); \
    double total_ms = 0; \
    for (int frame = 0; frame < 8; frame++) { \
        for (size_t byte = 0; frame < timed && byte < FLUSH_BYTES; byte += 64) (void)(char)flush[byte]; \
        double start = now_ms(); \
        work; \
        if (frame < timed) total_ms += now_ms() - start; \
    } \
    fprintf(stderr, "%f", total_ms / timed); \
} while (0)
