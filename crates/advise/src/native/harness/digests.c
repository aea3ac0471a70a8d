/* Sums up the used members of all records, so that runs can be compared. See `Digest` in `../../log.rs`. */

#include <math.h>

struct digest { unsigned long long hash; double sum, magnitude; };

/* The hash is a sum, so that what a call leaves as it was cancels in the difference of two hashes. */
static inline void add_bytes(struct digest *digest, const void *from, advise_size bytes, advise_size place) {
    for (advise_size done = 0; done < bytes; done += 8) {
        unsigned long long word = 0;
        memcpy(&word, (const char *)from + done, bytes - done < 8 ? bytes - done : 8);
        word = (word ^ word >> 32) + (place + done + 1) * 0x9e3779b97f4a7c15;
        word *= 0xd6e8feb86659fd93;
        digest->hash += word ^ word >> 29;
    }
}

/* Each record has another weight, so that a permutation shows in the sum. */
static inline void add_number(struct digest *digest, double number, advise_size index, advise_size place) {
    number = isnan(number) ? 1 : number + 0.0;
    add_bytes(digest, &number, sizeof number, place);
    if (isfinite(number)) digest->sum += number * (1 + index % 7), digest->magnitude += fabs(number) * (1 + index % 7);
}

#define DIGEST_INTEGERS(number, offset, bytes) add_bytes(&digests[number], record + offset, bytes, index * ADVISE_BYTES + offset);
#define DIGEST_AS(type, offset, bytes, add) \
    for (advise_size at = offset, place; at < offset + bytes; at += sizeof(type)) { \
        type value; memcpy(&value, record + at, sizeof value); place = index * ADVISE_BYTES + at; add; }
#define DIGEST_REAL(type, number, offset, bytes) DIGEST_AS(type, offset, bytes, add_number(&digests[number], value, index, place))
#define DIGEST_FLOATS(...) DIGEST_REAL(float, __VA_ARGS__)
#define DIGEST_DOUBLES(...) DIGEST_REAL(double, __VA_ARGS__)
#define DIGEST_LONGDOUBLES(...) DIGEST_REAL(long double, __VA_ARGS__)
/* An address differs from run to run, so it counts as a place in the array, or as null or not. */
#define DIGEST_POINTERS(number, offset, bytes) \
    DIGEST_AS(advise_size, offset, bytes, value = value - (advise_size)advise_base < count * ADVISE_BYTES \
        ? value - (advise_size)advise_base + 2 : !value; add_bytes(&digests[number], &value, sizeof value, place))

static void sum_up(struct digest *into, advise_size count) {
    struct digest digests[ADVISE_DIGESTS + 1] = {{0}};
    for (advise_size index = 0; ADVISE_DIGESTS && index < count; index++) {
        const char *record = advise_record(index);
        ADVISE_DIGEST_RECORD
    }
    memcpy(into, digests, sizeof digests);
}
