// Follows a linked list in each cell of a grid, on two threads of its own.
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

struct Grain {
    Grain* next;
    int heat, warmed;
    char looks[80];
};

template <class Visit> void each_in(Grain* first, Visit visit) {
    for (Grain* grain = first; grain; grain = grain->next) visit(*grain);
}

void step(std::vector<Grain>& grains, std::vector<Grain*>& cells) {
    for (size_t i = 0; i < grains.size(); i++) {
        Grain*& first = cells[(i / 8 + i % 5 * 40) % cells.size()];
        grains[i].next = first, first = &grains[i];
    }
    auto warm = [&](size_t from, size_t to) {
        for (size_t cell = from; cell < to; cell++) {
            int sum = 0;
            each_in(cells[cell], [&](const auto& grain) { sum += grain.heat; });
            each_in(cells[cell], [&](auto& grain) { grain.warmed += sum; });
            cells[cell] = nullptr;
        }
    };
    std::thread other(warm, 0, cells.size() / 2);
    warm(cells.size() / 2, cells.size());
    other.join();
}

int main(int, char** arguments) {
    std::vector<Grain> grains(std::atoi(arguments[1]));
    std::vector<Grain*> cells(grains.size() / 8);
    for (size_t i = 0; i < grains.size(); i++) grains[i].heat = i % 13;
    for (int frame = 0; frame < 8; frame++) step(grains, cells);
    std::printf("%d\n", grains[100].warmed);
}
