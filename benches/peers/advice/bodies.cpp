#include <cmath>
#define HOT(X) X(float, x) X(float, y) X(float, z) X(float, mass) X(float, vx) X(float, vy) X(float, vz)
#define COLD_BYTES 36
#include "layout.h"

TIMED void step(size_t n) {
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) {
        float ax = 0, ay = 0, az = 0;
        for (size_t j = 0; j < n; j++) {
            float dx = AT(j, x) - AT(i, x), dy = AT(j, y) - AT(i, y), dz = AT(j, z) - AT(i, z);
            float squared = dx * dx + dy * dy + dz * dz + 1, pull = AT(j, mass) / (squared * std::sqrt(squared));
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        AT(i, vx) += ax, AT(i, vy) += ay, AT(i, vz) += az;
    }
}

int main(int, char** arguments) {
    int n = atoi(arguments[1]);
    for (int i = 0; i < n; i++) AT(i, x) = i % 17, AT(i, y) = i % 29, AT(i, z) = i % 41, AT(i, mass) = 1, AT(i, vx) = AT(i, vy) = AT(i, vz) = 0;
    FRAMES(step(n));
    printf("%.0f\n", AT(0, vx));
}
