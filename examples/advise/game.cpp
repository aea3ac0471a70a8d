// A small strategy game, written the usual way: one struct, one array, a loop for each system.
// `stridelab advise unit.toml` times these loops in other layouts without changing this file.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

struct Vec3 {
    float x = 0, y = 0, z = 0;

    Vec3 operator+(Vec3 other) const { return {x + other.x, y + other.y, z + other.z}; }
    Vec3 operator-(Vec3 other) const { return {x - other.x, y - other.y, z - other.z}; }
    Vec3 operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
};

enum class Team : uint8_t { red, blue };

struct Unit {
    uint32_t id = 0;
    char name[28] = "recruit";
    Vec3 position;
    float rotation[4] = {0, 0, 0, 1};
    Team team = Team::red;
    Unit* target = nullptr;
    Vec3 velocity;
    Vec3 aim;
    bool is_selected = false;
    double experience = 0;
    uint16_t inventory[20] = {};
    float health = 100, max_health = 100, regeneration = 0.5f;
    float cooldown = 0, threat = 0;
    Vec3 home;
    uint32_t mesh = 0, material = 0, animation = 0;
};

// From 0 to 1, and the same for the same arguments.
static float noise(uint64_t number, uint64_t stream) {
    uint64_t bits = (number * 8 + stream + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
    return float(bits >> 40) / float(1 << 24);
}

// One of the next few units, since squads are spawned together.
size_t pick_target(size_t i, size_t n) { return (i + 1 + size_t(noise(i, 0) * 24)) % n; }

Unit spawn_unit(size_t i, Unit* target) {
    Unit unit;
    unit.id = uint32_t(i);
    unit.team = i % 2 ? Team::blue : Team::red;
    unit.target = target;
    unit.home = unit.position = Vec3{noise(i, 1), 0, noise(i, 2)} * 1000;
    unit.velocity = Vec3{noise(i, 3) - 0.5f, 0, noise(i, 4) - 0.5f} * 8;
    unit.health = 100 * noise(i, 5);
    unit.cooldown = noise(i, 6);
    return unit;
}

void integrate(std::vector<Unit>& units, float seconds) {
    for (Unit& unit : units) unit.position = unit.position + unit.velocity * seconds;
}

void recover(std::vector<Unit>& units, float seconds) {
    for (Unit& unit : units) {
        unit.health = std::min(unit.health + unit.regeneration * seconds, unit.max_health);
        unit.cooldown = std::max(unit.cooldown - seconds, 0.0f);
    }
}

void aim(std::vector<Unit>& units) {
    for (Unit& unit : units) {
        unit.aim = unit.target->position - unit.position;
        unit.target->threat += 1;
    }
}

int main() {
    std::vector<Unit> units(1000000);
    for (size_t i = 0; i < units.size(); i++) units[i] = spawn_unit(i, &units[pick_target(i, units.size())]);
    for (int frame = 0; frame < 60; frame++) {
        integrate(units, 0.016f);
        recover(units, 0.016f);
        aim(units);
    }
    std::printf("the first unit has %.1f health\n", units[0].health);
}
