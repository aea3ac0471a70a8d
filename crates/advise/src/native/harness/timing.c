/* Moves the records into the layout and back around each timed call, and logs the call. See `../../log.rs`.
 *
 * `guard.c`, `blocks.c` and `digests.c` come before this text. */

#include <fcntl.h>
#include <pthread.h>

#define ADVISE_DEFINE(array, bytes) char array[bytes] __attribute__((aligned(4096)));
ADVISE_ARRAYS(ADVISE_DEFINE)

char *advise_base;
advise_int advise_zero;
advise_size advise_span, advise_reach, advise_furthest;
int advise_active, advise_guarding;
const void *advise_container;
/* Global constructors may run before `start`. */
static unsigned char unseen[ADVISE_SITES];
unsigned char *advise_seen = unseen;

long long advise_real_nanoseconds(void);

/* A file that the probe run fills, and the other runs read. */
static struct {
    /* How many records were in use after each move into the layout. They may be more than `length` said. */
    unsigned long long extents[ADVISE_MAX_MOVES];
    /* For the time between the calls, and then for each stage. */
    unsigned char seen[ADVISE_STAGES + 1][ADVISE_SITES];
} *probe;

static long long frame = -1, skip, frames, nanoseconds_allowed, first_call_at, first_timed_at, running_since, elapsed;
static advise_size flush_bytes, moves, length, capacity, most_span;
static struct digest at_entry[ADVISE_DIGESTS + 1], at_return[ADVISE_DIGESTS + 1];
static char *flush_memory;
static int stage, first_stage = -1, depth;
static pthread_t timed_thread;

static long long setting(const char *name) { return atoll(getenv(name)); }

__attribute__((constructor(101))) static void start(void) {
    log_file = fopen(getenv("ADVISE_LOG"), "w");
    int file = open(getenv("ADVISE_PROBE"), O_RDWR);
    probe = mmap(0, sizeof *probe, PROT_READ | PROT_WRITE, ADVISE_IS_PROBE ? MAP_SHARED : MAP_PRIVATE, file, 0);
    close(file);
    if (!log_file || probe == MAP_FAILED) _exit(ADVISE_FAILED);
    setvbuf(log_file, 0, _IOLBF, 1 << 16);
    advise_seen = probe->seen[0];
    skip = setting("ADVISE_SKIP"), frames = setting("ADVISE_FRAMES"), nanoseconds_allowed = setting("ADVISE_NANOSECONDS");
    flush_bytes = setting("ADVISE_FLUSH"), advise_guarding = setting("ADVISE_GUARD");
    watch_for_faults();
#ifdef __linux__
    /* Maps the code in, so that the first call does not pay for that. */
    extern const volatile char __executable_start[], etext[];
    for (const volatile char *page = __executable_start; page < etext; page += page_bytes) (void)*page;
#endif
}

#define POISON_COLUMN(offset, first, tile_bytes, bytes) memset(record + offset, POISON, bytes);

static void move_in(const void *base, advise_size new_length, advise_size new_capacity, struct digest *digests) {
    if (moves == ADVISE_MAX_MOVES) give_up("limit");
    if (!base) new_length = new_capacity = 0;
    if (ADVISE_IS_PROBE && new_capacity == ADVISE_UNKNOWN && block_bytes(base)) new_capacity = block_bytes(base) / ADVISE_BYTES;
    if (new_length == ADVISE_UNKNOWN) new_length = ADVISE_IS_PROBE ? new_capacity : probe->extents[moves];
    if (new_length == ADVISE_UNKNOWN) give_up("unbounded");
    if (new_length > new_capacity) give_up("unmovable");
    advise_base = (char *)base, length = new_length, capacity = new_capacity;
    if (probe->extents[moves] < length) probe->extents[moves] = length;
    advise_size count = probe->extents[moves++];
    if (count > capacity) count = capacity;
    if (!ADVISE_IS_PROBE && count > ADVISE_CAPACITY) give_up("limit");
    advise_span = count * ADVISE_BYTES;
    advise_reach = (capacity == ADVISE_UNKNOWN ? count + 1 : capacity) * ADVISE_BYTES;
    is_moving = 1;
    if (digests) sum_up(digests, count);
    for (char *record = advise_base; ADVISE_HAS_COLUMNS && record < advise_base + advise_span; record += ADVISE_BYTES) {
        advise_copy_columns(record, 1, record, 0);
        ADVISE_COLUMNS(POISON_COLUMN)
    }
    /* Moving has touched every page of a layout, so the user's array must not pay for its first touch either. */
    for (volatile char *byte = advise_base; !ADVISE_HAS_COLUMNS && byte < advise_base + advise_span; byte += page_bytes) *byte = *byte;
    is_moving = 0, advise_active = 1;
    guard();
}

static void move_out(void) {
    unguard();
    for (char *record = advise_base; ADVISE_HAS_COLUMNS && record < advise_base + advise_span; record += ADVISE_BYTES)
        advise_copy_columns(record, 0, record, 1);
    if (advise_span > most_span) most_span = advise_span;
    advise_active = 0, advise_span = advise_reach = 0;
}

/* The probe has seen a record appended, or one further on. `length` is then unreliable, so the whole block moves. */
void advise_extend(advise_size distance) {
    if (distance > advise_span && capacity != ADVISE_UNKNOWN) distance = advise_reach - ADVISE_BYTES;
    probe->extents[moves - 1] = distance / ADVISE_BYTES + 1;
    advise_span = distance + ADVISE_BYTES;
    if (capacity == ADVISE_UNKNOWN) advise_reach = advise_span + ADVISE_BYTES;
}

#define TOUCH(offset, first, tile_bytes, bytes) \
    sum += *(volatile char *)ADVISE_EITHER(ADVISE_HAS_COLUMNS, record, offset, bytes, first, tile_bytes);

/* Moving has filled the caches, in a way that differs between layouts. Empties them, or else loads the fields in use. */
static void prepare_caches(void) {
    static volatile char sink;
    char sum = 0;
    if (flush_bytes && !flush_memory && (flush_memory = malloc(flush_bytes))) memset(flush_memory, 1, flush_bytes);
    for (advise_size byte = 0; flush_memory && byte < flush_bytes; byte += 64) sum += flush_memory[byte];
    for (char *record = advise_base; !flush_bytes && record < advise_base + advise_span; record += ADVISE_BYTES) {
        ADVISE_USED_COLUMNS(TOUCH)
    }
    sink = sum;
}

int advise_enter(int new_stage, const void *container, const void *base, advise_size new_length, advise_size new_capacity) {
    if (__atomic_fetch_add(&depth, 1, __ATOMIC_ACQ_REL)) {
        if (!pthread_equal(pthread_self(), timed_thread)) {
            /* The stage goes with the word, since the other thread may log its return first. */
            char reason[32];
            snprintf(reason, sizeof reason, "threads %d", new_stage);
            give_up(reason);
        }
        return 0;
    }
    timed_thread = pthread_self();
    long long now = advise_real_nanoseconds();
    if (first_stage < 0) first_stage = new_stage, first_call_at = now;
    if (new_stage == first_stage) {
        if (++frame <= skip) first_timed_at = now;
        int is_full = ADVISE_IS_PROBE && moves > ADVISE_MAX_MOVES / 2;
        if (frame == skip + frames || now - first_timed_at > nanoseconds_allowed || is_full) stop();
    }
    fprintf(log_file, "enter %d %lld\n", new_stage, now - first_call_at);
    stage = new_stage, advise_container = container, advise_seen = probe->seen[stage + 1];
    most_span = advise_furthest = 0;
    move_in(base, new_length, new_capacity, at_entry);
    if (!ADVISE_IS_PROBE && !advise_guarding && frame >= skip) prepare_caches();
    elapsed = 0, running_since = advise_real_nanoseconds();
    return 1;
}

void advise_suspend(void) {
    elapsed += advise_real_nanoseconds() - running_since;
    move_out();
    running_since = advise_real_nanoseconds();
}

void advise_resume(const void *base, advise_size new_length, advise_size new_capacity) {
    elapsed += advise_real_nanoseconds() - running_since;
    move_in(base, new_length, new_capacity, 0);
    running_since = advise_real_nanoseconds();
}

void advise_leave(const int *entered) {
    if (*entered) {
        elapsed += advise_real_nanoseconds() - running_since;
        if (advise_active) length = advise_span / ADVISE_BYTES, move_out();
        advise_seen = probe->seen[0];
        sum_up(at_return, length);
        fprintf(log_file, "call %d %lld %zu %zu", stage, elapsed, most_span / ADVISE_BYTES, advise_furthest / ADVISE_BYTES);
        for (struct digest *it = at_return, *before = at_entry; it < at_return + ADVISE_DIGESTS; it++, before++)
            fprintf(log_file, " %llu %llu %lld %lld", it->hash, it->hash - before->hash, *(long long *)&it->sum, *(long long *)&it->magnitude);
        fputc('\n', log_file);
    }
    __atomic_fetch_sub(&depth, 1, __ATOMIC_ACQ_REL);
}

/* The C library's functions on whole records. */

static int touches(const void *memory) { return advise_active && (advise_size)((const char *)memory - advise_base) < advise_reach; }

#define ON_THE_ARRAY(is_needed, call) \
    do { int suspends = is_needed; if (suspends) advise_suspend(); call; if (suspends) advise_resume(advise_base, length, capacity); } while (0)

static int are_whole(const void *memory, advise_size bytes) {
    int is_whole = bytes % ADVISE_BYTES == 0 && (!touches(memory) || advise_within(memory, advise_reach));
    if (ADVISE_IS_PROBE && is_whole && bytes && touches(memory)) {
        advise_size last = (const char *)memory - advise_base + bytes - ADVISE_BYTES;
        if (last >= advise_span) advise_extend(last);
    }
    return is_whole && ADVISE_HAS_COLUMNS && ADVISE_ALL_MOVE;
}

void *advise_memmove(void *to, const void *from, advise_size bytes) {
    int is_involved = touches(to) || touches(from);
    if (is_involved && (are_whole(to, bytes) & are_whole(from, bytes)))
        for (advise_size done = 0; done < bytes; done += ADVISE_BYTES) {
            advise_size at = to < from ? done : bytes - ADVISE_BYTES - done;
            advise_copy_anywhere((char *)to + at, (const char *)from + at);
        }
    else ON_THE_ARRAY(is_involved && (bytes % ADVISE_BYTES || !ADVISE_ALL_MOVE), memmove(to, from, bytes));
    return to;
}

void *advise_memset(void *to, int value, advise_size bytes) {
    advise_opaque filled;
    memset(&filled, value, sizeof filled);
    if (touches(to) && are_whole(to, bytes))
        for (advise_size at = 0; at < bytes; at += ADVISE_BYTES) advise_copy_columns((char *)to + at, 1, &filled, 0);
    else ON_THE_ARRAY(touches(to) && (bytes % ADVISE_BYTES || !ADVISE_ALL_MOVE), memset(to, value, bytes));
    return to;
}

int advise_memcmp(const void *left, const void *right, advise_size bytes) {
    int order;
    ON_THE_ARRAY(touches(left) || touches(right), order = memcmp(left, right, bytes));
    return order;
}

void advise_qsort(void *records, advise_size count, advise_size bytes, int (*order)(const void *, const void *)) {
    ON_THE_ARRAY(touches(records), qsort(records, count, bytes, order));
}

advise_size advise_fwrite(const void *from, advise_size bytes, advise_size count, void *file) {
    ON_THE_ARRAY(touches(from), count = fwrite(from, bytes, count, file));
    return count;
}

advise_size advise_fread(void *to, advise_size bytes, advise_size count, void *file) {
    ON_THE_ARRAY(touches(to), count = fread(to, bytes, count, file));
    return count;
}

void *advise_realloc(void *records, advise_size bytes) {
    if (!advise_active || records != advise_base) return realloc(records, bytes);
    advise_size kept = advise_span < bytes ? advise_span : bytes;
    advise_suspend();
    void *moved = realloc(records, bytes);
    if (moved) advise_resume(moved, kept / ADVISE_BYTES, bytes / ADVISE_BYTES);
    else length = 0;
    return moved;
}

void advise_free(void *records) {
    if (advise_active && records == advise_base) advise_suspend(), length = 0;
    free(records);
}
