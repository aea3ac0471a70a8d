// Sweeps a vector, removes from it and appends to it.
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Spark {
    float height, speed;
    int life;
    char trail[52];
};

void step(std::vector<Spark>& sparks) {
    for (auto& spark : sparks) spark.height += spark.speed, spark.life--;
    size_t count = sparks.size();
    for (size_t i = count; i--;)
        if (sparks[i].life < 0) sparks[i] = sparks.back(), sparks.pop_back();
    while (sparks.size() < count + 8) sparks.push_back({0, 2, 500});
}

int main(int, char** arguments) {
    std::vector<Spark> sparks;
    for (int i = 0; i < std::atoi(arguments[1]); i++) sparks.push_back({0, float(i % 8), i % 499});
    for (int frame = 0; frame < 8; frame++) step(sparks);
    double sum = 0;
    for (const Spark& spark : sparks) sum += spark.height;
    std::printf("%.0f\n", sum);
}
