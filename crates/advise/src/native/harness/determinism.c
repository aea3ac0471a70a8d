/* Makes every run of a program the same.
 *
 * These functions take the place of the C library's. They have names of their own in C, so that no header's prototype
 * or redirection applies to them. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/time.h>
#include <time.h>

#define QUOTED(text) #text
#define SYMBOL(prefix, name) QUOTED(prefix) #name
#define REPLACE(type, name, ...) \
    type replaced_##name(__VA_ARGS__) __asm__(SYMBOL(__USER_LABEL_PREFIX__, name)) __attribute__((weak, used, visibility("default"))); \
    type replaced_##name(__VA_ARGS__)
#define REAL(name) ((__typeof__(&replaced_##name))dlsym(RTLD_NEXT, #name))

/* Every clock advances a millisecond each time that it is read. So seeds, time steps and printed times repeat. */
static long long tick(void) {
    static long long milliseconds;
    return __atomic_add_fetch(&milliseconds, 1, __ATOMIC_RELAXED);
}
enum { EPOCH_SECONDS = 1700000000 };

REPLACE(int, clock_gettime, clockid_t clock, struct timespec *now) {
    long long milliseconds = tick();
    return *now = (struct timespec){EPOCH_SECONDS * (clock == CLOCK_REALTIME) + milliseconds / 1000, milliseconds % 1000 * 1000000}, 0;
}
REPLACE(int, gettimeofday, struct timeval *now, void *zone) {
    long long milliseconds = tick();
    return *now = (struct timeval){EPOCH_SECONDS + milliseconds / 1000, milliseconds % 1000 * 1000}, 0;
}
REPLACE(time_t, time, time_t *copy) {
    time_t now = EPOCH_SECONDS + tick() / 1000;
    return copy ? *copy = now : now;
}
REPLACE(clock_t, clock, void) { return tick() * (CLOCKS_PER_SEC / 1000); }

/* `std::random_device`, in libstdc++ and in libc++. */
static unsigned draw(void) {
    static unsigned long long draws;
    unsigned long long bits = __atomic_add_fetch(&draws, 1, __ATOMIC_RELAXED) * 0x9e3779b97f4a7c15;
    return (bits ^ bits >> 31) * 0xd6e8feb86659fd93 >> 32;
}
REPLACE(unsigned, _ZNSt13random_device9_M_getvalEv, void *device) { return draw(); }
REPLACE(unsigned, _ZNSt3__113random_deviceclEv, void *device) { return draw(); }

long long advise_real_nanoseconds(void) {
    static __typeof__(&replaced_clock_gettime) real;
    struct timespec now;
    (real ? real : (real = REAL(clock_gettime)))(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}
