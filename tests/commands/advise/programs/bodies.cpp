// All pairs, through methods and a range-for, on OpenMP's threads.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

struct Body {
    float x, y, z, mass, vx, vy, vz;
    char name[36];

    float pull_at(float squared) const { return mass / (squared * std::sqrt(squared)); }
};

struct World {
    std::vector<Body> bodies;

    void step() {
#pragma omp parallel for
        for (size_t i = 0; i < bodies.size(); i++) {
            Body& body = bodies[i];
            float ax = 0, ay = 0, az = 0;
            for (const Body& other : bodies) {
                float dx = other.x - body.x, dy = other.y - body.y, dz = other.z - body.z;
                float pull = other.pull_at(dx * dx + dy * dy + dz * dz + 1);
                ax += dx * pull, ay += dy * pull, az += dz * pull;
            }
            body.vx += ax, body.vy += ay, body.vz += az;
        }
    }
};

int main(int, char** arguments) {
    World world;
    for (int i = 0; i < std::atoi(arguments[1]); i++) world.bodies.push_back({float(i % 17), float(i % 29), float(i % 41), 1});
    for (int frame = 0; frame < 8; frame++) world.step();
    std::printf("%.0f\n", world.bodies[0].vx);
}
