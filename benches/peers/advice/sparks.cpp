#define HOT(X) X(float, height) X(float, speed) X(int, life)
#define COLD_BYTES 52
#include "layout.h"

static void put(size_t i, float height, float speed, int life, Cold cold) {
    AT(i, height) = height, AT(i, speed) = speed, AT(i, life) = life, COLD(i) = cold;
}

TIMED size_t step(size_t n) {
    for (size_t i = 0; i < n; i++) AT(i, height) += AT(i, speed), AT(i, life)--;
    size_t count = n;
    for (size_t i = count; i--;)
        if (AT(i, life) < 0) n--, put(i, AT(n, height), AT(n, speed), AT(n, life), COLD(n));
    while (n < count + 8) put(n++, 0, 2, 500, {});
    return n;
}

int main(int, char** arguments) {
    size_t n = atoi(arguments[1]);
    for (size_t i = 0; i < n; i++) put(i, 0, i % 8, i % 499, {});
    FRAMES(n = step(n));
    double sum = 0;
    for (size_t i = 0; i < n; i++) sum += AT(i, height);
    printf("%.0f\n", sum);
}
