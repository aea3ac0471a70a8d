/* Tells the probe how many bytes the block at a pointer has, or 0 if no block starts there. */

#if ADVISE_IS_PROBE && defined(__GLIBC__)
/* A block is forgotten when a later one falls into its slot, so small ones are left out. */
static struct block { void *start; size_t bytes; } blocks[1 << 16];

static struct block *slot_of(const void *start) { return &blocks[(size_t)start * 0x9e3779b97f4a7c15ull >> 48]; }

static void *noted(void *start, size_t bytes) {
    struct block *slot = slot_of(start);
    if (slot->start == start || (bytes >= 4 * ADVISE_BYTES && bytes >= slot->bytes / 4)) *slot = (struct block){start, bytes};
    return start;
}

static size_t block_bytes(const void *start) { return slot_of(start)->start == start ? slot_of(start)->bytes : 0; }

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t), *__libc_memalign(size_t, size_t);
#define WEAK __attribute__((weak, used))
WEAK void *malloc(size_t bytes) { return noted(__libc_malloc(bytes), bytes); }
WEAK void *calloc(size_t count, size_t bytes) { return noted(__libc_calloc(count, bytes), count * bytes); }
WEAK void *realloc(void *old, size_t bytes) { return noted(__libc_realloc(old, bytes), bytes); }
WEAK void *memalign(size_t align, size_t bytes) { return noted(__libc_memalign(align, bytes), bytes); }
WEAK void *aligned_alloc(size_t align, size_t bytes) { return memalign(align, bytes); }
WEAK int posix_memalign(void **start, size_t align, size_t bytes) { return (*start = memalign(align, bytes)) ? 0 : ENOMEM; }
#elif defined(__APPLE__)
#include <malloc/malloc.h>
#define block_bytes malloc_size
#else
#define block_bytes(start) 0
#endif
