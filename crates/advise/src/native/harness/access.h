/* What a rewritten access calls. It comes before the user's code, so it includes no header.
 *
 * The user's array keeps its addresses, which serve as identities. While a timed function runs, the fields themselves
 * lie in the arrays `advise_array0` and so on. The constants above this text say where.
 *
 * Each rewritten place, a *site*, has a mode, which a probe run has chosen for it. */

#define ADVISE_INLINE static __inline__ __attribute__((always_inline, unused))
#define ADVISE_SHARED extern __attribute__((visibility("hidden")))

#ifdef __cplusplus
extern "C" {
#endif

enum {
    ADVISE_PLAIN,        /* As the user wrote it. */
    ADVISE_PROBE,        /* The same, and notes what it reaches. */
    ADVISE_INSIDE,       /* Always reaches the array, and only while a timed function runs. */
    ADVISE_WHILE_ACTIVE, /* The same, but it also runs between the timed calls. */
    ADVISE_CHECKED,      /* Reaches other records too, so each address is tested. */
    ADVISE_SHIFTED = 8   /* Added for a subscript of a pointer into the middle of the array. */
};
enum { ADVISE_SAW_INSIDE = 1, ADVISE_SAW_OUTSIDE = 2, ADVISE_SAW_IDLE = 4, ADVISE_SAW_SHIFTED = 8 };

typedef __SIZE_TYPE__ advise_size;
typedef __PTRDIFF_TYPE__ advise_int;
typedef struct { char bytes[ADVISE_BYTES]; } advise_opaque;

ADVISE_SHARED char *advise_base;
/* The bytes from the base that are in the layout, and that may come to be. Both are zero between the timed calls. */
ADVISE_SHARED advise_size advise_span, advise_reach;
/* The bytes from the base to the end of the furthest record that the probe has seen in this call. */
ADVISE_SHARED advise_size advise_furthest;
ADVISE_SHARED int advise_active, advise_guarding;
ADVISE_SHARED unsigned char *advise_seen;
ADVISE_SHARED const void *advise_container;

#define ADVISE_DECLARE(array, bytes) ADVISE_SHARED char array[bytes] __attribute__((aligned(4096)));
ADVISE_ARRAYS(ADVISE_DECLARE)

/* For a `length` or a `capacity`. */
#define ADVISE_UNKNOWN ((advise_size)-1)

int advise_enter(int stage, const void *container, const void *base, advise_size length, advise_size capacity);
void advise_leave(const int *entered);
void advise_suspend(void);
void advise_resume(const void *base, advise_size length, advise_size capacity);
void advise_extend(advise_size distance);
void advise_excuse(const void *record);

void *advise_memmove(void *to, const void *from, advise_size bytes);
void *advise_memset(void *to, int value, advise_size bytes);
int advise_memcmp(const void *left, const void *right, advise_size bytes);
void advise_qsort(void *records, advise_size count, advise_size bytes, int (*order)(const void *, const void *));
advise_size advise_fwrite(const void *from, advise_size bytes, advise_size count, void *file);
advise_size advise_fread(void *to, advise_size bytes, advise_size count, void *file);
void *advise_realloc(void *records, advise_size bytes);
void advise_free(void *records);

/* These two are each other's reverse, in a form that compilers cancel. That is what lets a loop vectorise. The zero keeps
 * them from sharing the product with an unsigned one of the user's, which may wrap and so cannot be cancelled. In tiles it
 * would hide the lane. */
ADVISE_SHARED advise_int advise_zero;
ADVISE_INLINE char *advise_record(advise_int index) {
    return advise_base + (index + (ADVISE_TILE_SHIFT ? 0 : advise_zero)) * (advise_int)ADVISE_BYTES;
}
ADVISE_INLINE advise_int advise_index(const void *record) {
    return (const advise_opaque *)record - (const advise_opaque *)advise_base;
}

ADVISE_INLINE int advise_within(const void *record, advise_size bytes) {
    advise_size distance = (advise_size)record - (advise_size)advise_base;
    return distance < bytes && distance % ADVISE_BYTES == 0;
}

/* Where a column has record `index`, if it has record 0 at `first`. */
ADVISE_INLINE char *advise_cell(char *first, advise_size tile_bytes, advise_size bytes, advise_size index) {
    return first + (index >> ADVISE_TILE_SHIFT) * tile_bytes + (index & ((1 << ADVISE_TILE_SHIFT) - 1)) * bytes;
}

ADVISE_INLINE void advise_note(int site, int saw) {
    if (!advise_active) saw = ADVISE_SAW_IDLE;
    if (!(advise_seen[site] & saw)) __atomic_fetch_or(&advise_seen[site], saw, __ATOMIC_RELAXED);
}

/* Whether a site is to reach this record in the layout. */
ADVISE_INLINE int advise_moved(int mode, int site, const void *record) {
    if (mode == ADVISE_PROBE) {
        int is_inside = advise_within(record, advise_reach);
        advise_size distance = (advise_size)record - (advise_size)advise_base;
        if (is_inside && distance >= advise_span) advise_extend(distance);
        if (is_inside && distance >= advise_furthest) advise_furthest = distance + ADVISE_BYTES;
        advise_note(site, is_inside ? ADVISE_SAW_INSIDE : ADVISE_SAW_OUTSIDE);
    }
    return mode == ADVISE_INSIDE || (mode == ADVISE_WHILE_ACTIVE && advise_active)
        || (mode == ADVISE_CHECKED && advise_within(record, advise_span));
}

/* The place of what the user's code expects at `field`, which is `offset` bytes into its record. */
ADVISE_INLINE void *advise_place(int mode, int site, advise_int offset, char *first, advise_int tile_bytes,
                                 advise_int bytes, const volatile void *field) {
    const char *record = (const char *)field - offset;
    return advise_moved(mode, site, record) ? advise_cell(first, tile_bytes, bytes, advise_index(record)) : (char *)field;
}

/* The record at `plain`, which is `index` records past `origin`, as an address whose index the compiler can see. */
ADVISE_INLINE void *advise_indexed(int mode, int site, const void *origin, advise_int index, const volatile void *plain) {
    if (mode == ADVISE_PROBE) {
        int is_shifted = origin && advise_within(origin, advise_reach);
        advise_note(site, plain == advise_record(index) ? ADVISE_SAW_INSIDE : is_shifted ? ADVISE_SAW_SHIFTED : ADVISE_SAW_OUTSIDE);
    }
    int when = mode & ~ADVISE_SHIFTED;
    if (when == ADVISE_INSIDE || (when == ADVISE_WHILE_ACTIVE && advise_active))
        return advise_record(mode & ADVISE_SHIFTED ? (advise_index(origin) ^ advise_zero) + index : index);
    return (void *)plain;
}

#define ADVISE_EITHER(is_moved, record, offset, bytes, first, tile_bytes) \
    (is_moved ? advise_cell(first, tile_bytes, bytes, advise_index(record)) : (char *)record + offset)
#define ADVISE_COPY_COLUMN(offset, first, tile_bytes, bytes) \
    __builtin_memcpy(ADVISE_EITHER(to_moved, to, offset, bytes, first, tile_bytes), \
                     ADVISE_EITHER(from_moved, from, offset, bytes, first, tile_bytes), bytes);

/* Copies the fields that move. Each record is in the layout, or else plain. */
ADVISE_INLINE void advise_copy_columns(void *to, int to_moved, const void *from, int from_moved) {
    ADVISE_COLUMNS(ADVISE_COPY_COLUMN)
}

/* The same, and it finds out which is which. */
ADVISE_INLINE void advise_copy_anywhere(void *to, const void *from) {
    int to_moved = advise_within(to, advise_span), from_moved = advise_within(from, advise_span);
    if (to == from) return;
    if (to_moved && from_moved) advise_copy_columns(to, 1, from, 1);
    else if (to_moved) advise_copy_columns(to, 1, from, 0);
    else if (from_moved) advise_copy_columns(to, 0, from, 1);
    else advise_copy_columns(to, 0, from, 0);
}

/* These two are for records of which every field moves. */
ADVISE_INLINE void *advise_load(int mode, int site, void *copy, const void *record) {
    if (advise_moved(mode, site, record)) advise_copy_columns(copy, 0, record, 1);
    else __builtin_memcpy(copy, record, ADVISE_BYTES);
    return copy;
}
ADVISE_INLINE void advise_store(int mode, int site, void *record, const void *copy) {
    if (advise_moved(mode, site, record)) advise_copy_columns(record, 1, copy, 0);
    else __builtin_memmove(record, copy, ADVISE_BYTES);
}

#define ADVISE_MEMBER(mode, site, offset, first, tile_bytes, bytes, field) \
    (*(__typeof__(&field))advise_place(mode, site, offset, first, tile_bytes, bytes, &field))

/* For a site that never reaches another record. `path` leads from the record to a field, and `k` on to a part of it. */
#define ADVISE_FIELD(mode, first, tile_bytes, bytes, record, path) \
    (*(ADVISE_AT_RUN_TIME && (mode == ADVISE_INSIDE || advise_active) \
        ? (__typeof__(record path) *)advise_cell(first, tile_bytes, bytes, advise_index(ADVISE_ADDRESS(record))) \
        : ADVISE_ADDRESS(record path)))
#define ADVISE_PART(mode, firsts, tile_bytes, bytes, record, path, k) ADVISE_FIELD(mode, firsts[k], tile_bytes, bytes, record, path[k])

#ifdef __cplusplus
}
#else
#define ADVISE_AT_RUN_TIME 1
#define ADVISE_ADDRESS(value) (&value)
#define ADVISE_AT(mode, site, array, index) \
    (*({ __typeof__(&array[0]) advise_p##site = array; advise_int advise_k##site = index; \
         (__typeof__(&array[0]))advise_indexed(mode, site, advise_p##site, advise_k##site, advise_p##site + advise_k##site); }))
#define ADVISE_COUNTED(mode, site, index, pointer) ((__typeof__(&*pointer))advise_indexed(mode, site, 0, index, pointer))
#define ADVISE_LOAD(mode, site, record) \
    ({ __typeof__(record) advise_copy##site; advise_load(mode, site, (void *)&advise_copy##site, &record); advise_copy##site; })
#define ADVISE_STORE(mode, site, record, value) \
    ({ __typeof__(record) advise_copy##site = value; advise_store(mode, site, &record, &advise_copy##site); advise_copy##site; })
#define ADVISE_IS_POINTER(array) __builtin_types_compatible_p(__typeof__(array), __typeof__(&array[0]))
#define ADVISE_LENGTH_OF(array) (ADVISE_IS_POINTER(array) ? ADVISE_UNKNOWN : sizeof array / ADVISE_BYTES)
#define ADVISE_ENTER(stage, array, length) \
    __attribute__((cleanup(advise_leave))) const int advise_entered = \
        advise_enter(stage, 0, array, length, ADVISE_LENGTH_OF(array)); \
    _Static_assert(sizeof array[0] == ADVISE_BYTES, "`array` must hold records of `type`");
#endif
