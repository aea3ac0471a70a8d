/* Makes every run of a program the same.
 *
 * These functions take the place of the C library's. They have names of their own in C, so that no header's prototype
 * or redirection applies to them. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/time.h>
#include <time.h>

#define QUOTED(text) #text
#define SYMBOL(prefix, name) QUOTED(prefix) #name
#define REPLACE(type, name, ...) \
    type replaced_##name(__VA_ARGS__) __asm__(SYMBOL(__USER_LABEL_PREFIX__, name)) __attribute__((weak, used, visibility("default"))); \
    type replaced_##name(__VA_ARGS__)
/* Before glibc 2.36, `dlsym` finds an obsolete version of the functions on condition variables. */
#ifndef __GLIBC__
#define dlvsym(library, name, version) (void *)0
#endif
#define REAL(name) ({ static __typeof__(&replaced_##name) real; \
    real ? real : (real = dlvsym(RTLD_NEXT, #name, "GLIBC_2.3.2") ?: dlsym(RTLD_NEXT, #name)); })

/* Every clock advances a millisecond each time that it is read, and by the length of each sleep and of each wait that
 * times out. So seeds, time steps and printed times repeat. */
static long long elapsed;
static const long long MILLISECOND = 1000000, SECOND = 1000000000, EPOCH = 1700000000 * 1000000000LL;

static long long advance(long long nanoseconds) { return __atomic_add_fetch(&elapsed, nanoseconds, __ATOMIC_RELAXED); }
static long long nanoseconds_of(const struct timespec *time) { return time->tv_sec * SECOND + time->tv_nsec; }
static struct timespec timespec_of(long long nanoseconds) { return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND}; }

REPLACE(int, clock_gettime, clockid_t clock, struct timespec *now) {
    return *now = timespec_of(EPOCH * (clock == CLOCK_REALTIME) + advance(MILLISECOND)), 0;
}
REPLACE(int, timespec_get, struct timespec *now, int base) { return replaced_clock_gettime(CLOCK_REALTIME, now), base; }
REPLACE(int, gettimeofday, struct timeval *now, void *zone) {
    struct timespec time = timespec_of(EPOCH + advance(MILLISECOND));
    return *now = (struct timeval){time.tv_sec, time.tv_nsec / 1000}, 0;
}
REPLACE(time_t, time, time_t *copy) {
    time_t now = (EPOCH + advance(MILLISECOND)) / SECOND;
    return copy ? *copy = now : now;
}
REPLACE(clock_t, clock, void) { return advance(MILLISECOND) / (SECOND / CLOCKS_PER_SEC); }

static long long real_nanoseconds(clockid_t clock) {
    struct timespec now;
    return REAL(clock_gettime)(clock, &now), nanoseconds_of(&now);
}
long long advise_real_nanoseconds(void) { return real_nanoseconds(CLOCK_MONOTONIC); }

/* The kernel waits by the real clocks, so a deadline is moved by as much as ours are off. Its size tells its clock. */
static const struct timespec *in_real_time(const struct timespec *deadline, struct timespec *real, long long *length) {
    if (!deadline || deadline->tv_sec > 2 * EPOCH / SECOND) return deadline;
    int is_date = nanoseconds_of(deadline) > EPOCH / 2;
    *length = nanoseconds_of(deadline) - EPOCH * is_date - advance(0);
    if (*length < 0) *length = 0;
    return *real = timespec_of(real_nanoseconds(is_date ? CLOCK_REALTIME : CLOCK_MONOTONIC) + *length), real;
}
#define WAIT(call, has_timed_out) { \
    struct timespec real; \
    long long length = 0; \
    deadline = in_real_time(deadline, &real, &length); \
    long result = call; \
    return advance((has_timed_out) ? length : 0), result; }
#define TIMED_OUT (result == ETIMEDOUT || (result == -1 && errno == ETIMEDOUT))
#define DEADLINE const struct timespec *deadline
#define REPLACE_WAITS(timed, on_clock) \
    REPLACE(int, timed, void *object, DEADLINE) WAIT(REAL(timed)(object, deadline), TIMED_OUT) \
    REPLACE(int, on_clock, void *object, clockid_t clock, DEADLINE) WAIT(REAL(on_clock)(object, clock, deadline), TIMED_OUT)

REPLACE(int, nanosleep, const struct timespec *length, void *left) { return advance(nanoseconds_of(length)), REAL(nanosleep)(length, left); }
REPLACE(int, usleep, unsigned microseconds) { return advance(microseconds * 1000LL), REAL(usleep)(microseconds); }
REPLACE(unsigned, sleep, unsigned seconds) { return advance(seconds * SECOND), REAL(sleep)(seconds); }
REPLACE(int, pthread_cond_timedwait, void *condition, void *mutex, DEADLINE)
    WAIT(REAL(pthread_cond_timedwait)(condition, mutex, deadline), TIMED_OUT)
#ifdef __linux__
#include <linux/futex.h>
#include <sys/syscall.h>
REPLACE(int, pthread_cond_clockwait, void *condition, void *mutex, clockid_t clock, DEADLINE)
    WAIT(REAL(pthread_cond_clockwait)(condition, mutex, clock, deadline), TIMED_OUT)
REPLACE(int, cnd_timedwait, void *condition, void *mutex, DEADLINE) WAIT(REAL(cnd_timedwait)(condition, mutex, deadline), result)
REPLACE(int, pthread_timedjoin_np, void *thread, void *value, DEADLINE) WAIT(REAL(pthread_timedjoin_np)(thread, value, deadline), TIMED_OUT)
REPLACE_WAITS(sem_timedwait, sem_clockwait)
REPLACE_WAITS(pthread_mutex_timedlock, pthread_mutex_clocklock)
REPLACE_WAITS(pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock)
REPLACE_WAITS(pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock)
REPLACE(int, clock_nanosleep, clockid_t clock, int flags, DEADLINE, void *left) {
    if (flags & TIMER_ABSTIME) WAIT(REAL(clock_nanosleep)(clock, flags, deadline, left), !result)
    return advance(nanoseconds_of(deadline)), REAL(clock_nanosleep)(clock, flags, deadline, left);
}
/* `std::future` and C++20's semaphores wait in the kernel directly. No system call has more than six arguments. */
REPLACE(long, syscall, long number, long first, long operation, long third, DEADLINE, long fifth, long sixth) {
    if (number == SYS_futex && (operation & 127) == FUTEX_WAIT_BITSET)
        WAIT(REAL(syscall)(number, first, operation, third, deadline, fifth, sixth), TIMED_OUT)
    return REAL(syscall)(number, first, operation, third, deadline, fifth, sixth);
}
#endif

/* The system's random numbers become a fixed sequence. The long names are `std::random_device`'s. */
static unsigned draw(void) {
    static unsigned long long draws;
    unsigned long long bits = __atomic_add_fetch(&draws, 1, __ATOMIC_RELAXED) * 0x9e3779b97f4a7c15;
    return (bits ^ bits >> 31) * 0xd6e8feb86659fd93 >> 32;
}
REPLACE(unsigned, _ZNSt13random_device9_M_getvalEv, void *device) { return draw(); }
REPLACE(unsigned, _ZNSt3__113random_deviceclEv, void *device) { return draw(); }
REPLACE(unsigned, arc4random, void) { return draw(); }
REPLACE(unsigned, arc4random_uniform, unsigned bound) { return (unsigned long long)draw() * bound >> 32; }
REPLACE(int, getentropy, char *bytes, size_t count) { while (count) bytes[--count] = draw(); return 0; }
REPLACE(void, arc4random_buf, char *bytes, size_t count) { replaced_getentropy(bytes, count); }
REPLACE(long, getrandom, char *bytes, size_t count, unsigned flags) { return replaced_getentropy(bytes, count), count; }
