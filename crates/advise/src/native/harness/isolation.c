/* Makes every run of a program the same, and keeps its writes away from the user's files.
 *
 * These functions take the place of the C library's. They have names of their own in C, so that no header's prototype
 * or redirection applies to them. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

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

/* The program runs in an empty folder, whose path is $ADVISE_ROOT followed by that of the user's folder. So a relative
 * path can only lead to a new file. What the program expects to find there is fetched from the user's side. */

enum use { READ, REPLACE_WHOLE, CHANGE };

static int exists(const char *path) { return !faccessat(AT_FDCWD, path, F_OK, 0); }

/* Makes each folder on the way to `path` that the user has too. */
static void mirror_folders(char *path, size_t root_len) {
    struct stat facts;
    for (char *slash = path + root_len; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        if (!fstatat(AT_FDCWD, path + root_len, &facts, 0) && S_ISDIR(facts.st_mode)) mkdirat(AT_FDCWD, path, 0700);
    }
}

static void copy_file(const char *from, const char *to) {
    char block[1 << 14];
    int source = openat(AT_FDCWD, from, O_RDONLY), target = openat(AT_FDCWD, to, O_WRONLY | O_CREAT, 0600);
    for (ssize_t len; (len = read(source, block, sizeof block)) > 0 && write(target, block, len) == len;) {}
    close(source), close(target);
}

/* The path to use in place of `path`. It may lie in `buffer`. */
static const char *resolve(const char *path, enum use use, char buffer[2 * PATH_MAX]) {
    const char *root = getenv("ADVISE_ROOT");
    size_t root_len = root ? strlen(root) : 0;
    if (!root || !path || *path == '/' || strlen(path) >= PATH_MAX - 1 || !getcwd(buffer, PATH_MAX) || strncmp(buffer, root, root_len))
        return path;
    strcat(strcat(buffer, "/"), path);
    const char *users = buffer + root_len;
    mirror_folders(buffer, root_len);
    struct stat ours;
    int is_ours = !fstatat(AT_FDCWD, path, &ours, 0);
    if (use == READ && exists(users) && (!is_ours || S_ISDIR(ours.st_mode))) return users;
    if (use == CHANGE && !is_ours && exists(users)) copy_file(users, path);
    return path;
}
#define RESOLVED(path, use) resolve(path, use, (char[2 * PATH_MAX]){0})

static enum use use_of_mode(const char *mode) { return *mode == 'w' ? REPLACE_WHOLE : *mode == 'a' || strchr(mode, '+') ? CHANGE : READ; }

#define REPLACE_OPENS(fopen, freopen, open) \
    REPLACE(FILE *, fopen, const char *path, const char *mode) { return REAL(fopen)(RESOLVED(path, use_of_mode(mode)), mode); } \
    REPLACE(FILE *, freopen, const char *path, const char *mode, FILE *file) { \
        return REAL(freopen)(RESOLVED(path, use_of_mode(mode)), mode, file); \
    } \
    REPLACE(int, open, const char *path, int flags, ...) { \
        va_list rest; \
        va_start(rest, flags); \
        int permissions = flags & O_CREAT ? va_arg(rest, int) : 0; \
        va_end(rest); \
        enum use use = flags & O_TRUNC ? REPLACE_WHOLE : flags & (O_WRONLY | O_RDWR | O_CREAT) ? CHANGE : READ; \
        return REAL(open)(RESOLVED(path, use), flags, permissions); \
    }
REPLACE_OPENS(fopen, freopen, open)
REPLACE(int, access, const char *path, int mode) { return REAL(access)(RESOLVED(path, READ), mode); }
#ifdef __GLIBC__
REPLACE_OPENS(fopen64, freopen64, open64)
REPLACE(int, stat, const char *path, struct stat *facts) { return fstatat(AT_FDCWD, RESOLVED(path, READ), facts, 0); }
REPLACE(int, stat64, const char *path, struct stat64 *facts) { return fstatat64(AT_FDCWD, RESOLVED(path, READ), facts, 0); }
REPLACE(void *, opendir, const char *path) { return REAL(opendir)(RESOLVED(path, READ)); }
#endif

/* Changing to one of the user's folders leads to its empty twin. */
REPLACE(int, chdir, const char *path) {
    char twin[3 * PATH_MAX], buffer[2 * PATH_MAX];
    const char *root = getenv("ADVISE_ROOT"), *users = resolve(path, READ, buffer);
    if (!root || *users != '/' || strlen(users) >= PATH_MAX || !strncmp(users, root, strlen(root))) return REAL(chdir)(path);
    snprintf(twin, sizeof twin, "%s%s/", root, users);
    mirror_folders(twin, strlen(root));
    return REAL(chdir)(twin);
}
