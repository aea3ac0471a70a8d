/* Catches an access that the rewrite missed, and tells where the program crashed.
 *
 * A moved field is poisoned in the user's array, so a missed read changes the result. In a guarded run the array's
 * pages are also protected, so that a missed access faults and its line can be named. A fault on a member that has not
 * moved only opens that page. */

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#if __has_include(<execinfo.h>) && __has_include(<link.h>)
#include <execinfo.h>
#include <link.h>
static int first_bias(struct dl_phdr_info *object, size_t size, void *bias) { return *(size_t *)bias = object->dlpi_addr, 1; }
#else
#define backtrace(frames, most) 0
#define dl_iterate_phdr(visit, bias)
#endif

enum { ADVISE_FAILED = 97, POISON = 0xa5, MAX_FRAMES = 32, MAX_SUSPECTS = 64 };

static FILE *log_file;
static char *guarded_start, *guarded_end;
static size_t page_bytes, load_bias;
static volatile int is_moving;

/* Faults on moved fields. A library's copy of a record makes those too, and the record's follower then excuses them. */
static struct fault { const char *record; int depth; void *frames[MAX_FRAMES]; } faults[MAX_SUSPECTS];
static int fault_count;
static char is_locked;

static void lock(void) { while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE)) {} }
static void unlock(void) { __atomic_clear(&is_locked, __ATOMIC_RELEASE); }

static void end_with(const char *reason, const struct fault *fault, int status) {
    char line[24 * (MAX_FRAMES + 2)];
    int len = sprintf(line, "\n%s", reason);
    /* After the handler and its trampoline comes the faulting instruction. The others are return addresses. */
    for (int at = 2; fault && at < fault->depth; at++) len += sprintf(line + len, " %zu", (size_t)fault->frames[at] - load_bias - (at > 2));
    line[len++] = '\n';
    _exit(write(fileno(log_file), line, len) == len ? status : ADVISE_FAILED);
}

static void give_up(const char *reason) { end_with(reason, 0, ADVISE_FAILED); }

static void stop(void) {
    fflush(0);
    end_with("stopped", 0, 0);
}

#define HOLDS_BYTE(offset, first, tile_bytes, bytes) || byte - offset < bytes

static void on_fault(int signal_number, siginfo_t *info, void *context) {
    int lacked_memory = errno == ENOMEM;
    char *address = info->si_addr;
    struct fault fault = {0};
    if (is_moving) give_up("unmovable");
    fault.depth = backtrace(fault.frames, MAX_FRAMES);
    if (signal_number == SIGABRT || address < guarded_start || address >= guarded_end)
        end_with(lacked_memory ? "memory" : "crashed", &fault, ADVISE_FAILED);
    size_t byte = (address - advise_base) % ADVISE_BYTES;
    if (0 ADVISE_COLUMNS(HOLDS_BYTE)) {
        fault.record = address - byte;
        lock();
        if (!ADVISE_HAS_FOLLOWER || fault_count == MAX_SUSPECTS) end_with("missed", fault_count ? faults : &fault, ADVISE_FAILED);
        faults[fault_count++] = fault;
        unlock();
    }
    mprotect(address - (size_t)address % page_bytes, page_bytes, PROT_READ | PROT_WRITE);
}

void advise_excuse(const void *record) {
    if (!__atomic_load_n(&fault_count, __ATOMIC_RELAXED)) return;
    lock();
    for (int at = fault_count; at--;)
        if (faults[at].record == record) faults[at] = faults[--fault_count];
    unlock();
}

static void watch_for_faults(void) {
    static char stack[1 << 16];
    void *frame;
    /* The first call loads a library, which a handler must not do. */
    (void)backtrace(&frame, 1);
    dl_iterate_phdr(first_bias, &load_bias);
    page_bytes = sysconf(_SC_PAGESIZE);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, 0);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, 0), sigaction(SIGBUS, &action, 0), sigaction(SIGABRT, &action, 0);
}

/* Only whole pages can be protected, since the array shares its first and last with other data. */
static void guard(void) {
    if (!advise_guarding || advise_span < page_bytes) return;
    char *end = advise_base + advise_span;
    guarded_start = advise_base + -(size_t)advise_base % page_bytes, guarded_end = end - (size_t)end % page_bytes;
    mprotect(guarded_start, guarded_end - guarded_start, PROT_NONE);
}

#define CHECK_POISON(offset, first, tile_bytes, bytes) \
    for (size_t byte = 0; byte < bytes; byte++) if ((unsigned char)record[offset + byte] != POISON) give_up("missed");

static void unguard(void) {
    if (!advise_guarding) return;
    mprotect(guarded_start, guarded_end - guarded_start, PROT_READ | PROT_WRITE);
    if (fault_count) end_with("missed", faults, ADVISE_FAILED);
    for (char *record = advise_base; !ADVISE_HAS_FOLLOWER && record < advise_base + advise_span; record += ADVISE_BYTES)
        if (record < guarded_start || record + ADVISE_BYTES > guarded_end) { ADVISE_COLUMNS(CHECK_POISON) }
    guarded_start = guarded_end = 0;
}
