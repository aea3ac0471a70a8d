#include <thread>
#include <vector>
#define HOT(X) X(long, next) X(int, heat) X(int, warmed)
#define COLD_BYTES 80
#include "layout.h"

TIMED void step(size_t n, std::vector<long>& cells) {
    for (size_t i = 0; i < n; i++) {
        long& first = cells[(i / 8 + i % 5 * 40) % cells.size()];
        AT(i, next) = first, first = i;
    }
    auto warm = [&](size_t from, size_t to) {
        for (size_t cell = from; cell < to; cell++) {
            int sum = 0;
            for (long i = cells[cell]; i >= 0; i = AT(i, next)) sum += AT(i, heat);
            for (long i = cells[cell]; i >= 0; i = AT(i, next)) AT(i, warmed) += sum;
            cells[cell] = -1;
        }
    };
    std::thread other(warm, 0, cells.size() / 2);
    warm(cells.size() / 2, cells.size());
    other.join();
}

int main(int, char** arguments) {
    size_t n = atoi(arguments[1]);
    std::vector<long> cells(n / 8, -1);
    for (size_t i = 0; i < n; i++) AT(i, heat) = i % 13, AT(i, warmed) = 0, AT(i, next) = -1;
    FRAMES(step(n, cells));
    printf("%d\n", AT(100, warmed));
}
