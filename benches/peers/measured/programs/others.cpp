// Three programs as a user would write them, with no thought of layouts. all.rs has the same in Rust.

#include <cmath>
#include <cstddef>
#include <cstdint>

struct Vec3 {
    float x, y, z;

    Vec3 operator+(Vec3 other) const { return {x + other.x, y + other.y, z + other.z}; }
    Vec3 operator-(Vec3 other) const { return {x - other.x, y - other.y, z - other.z}; }
    Vec3 operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
    float squared() const { return x * x + y * y + z * z; }
};

static float noise(uint64_t number, uint64_t stream) {
    uint64_t bits = (number * 32 + stream + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xd6e8feb86659fd93;
    return float(bits >> 40) / float(1 << 24);
}

static Vec3 somewhere(size_t i, uint64_t stream) { return {noise(i, stream), noise(i, stream + 1), noise(i, stream + 2)}; }

struct Body {
    Vec3 position, velocity, pull;
    float mass, radius;
    uint32_t id;
    char name[16];
};

Body make_body(size_t i) { return {somewhere(i, 0), somewhere(i, 3), {}, 1 + noise(i, 6), 1, uint32_t(i), "body"}; }

Vec3 attraction(const Body& body, const Body& other) {
    Vec3 offset = other.position - body.position;
    float inverse = 1 / std::sqrt(offset.squared() + 0.01f);
    return offset * (other.mass * inverse * inverse * inverse);
}

void drift(Body& body) { body.position = body.position + body.velocity * 0.001f; }

struct Particle {
    Vec3 position, velocity;
    float density;
    uint32_t neighbour_count, neighbours[12];
    float mass, temperature;
    uint32_t colour, phase, cell;
};

Particle make_particle(size_t i, size_t n) {
    Particle particle = {somewhere(i, 0), somewhere(i, 3), 0, 6 + uint32_t(noise(i, 6) * 7), {}, 1, 300, 0, 0, 0};
    for (size_t k = 0; k < 12; k++) particle.neighbours[k] = uint32_t((i + 1 + size_t(noise(i, 8 + k) * 200)) % n);
    return particle;
}

float weight(const Particle& particle, const Particle& other) {
    float reach = 3 - (other.position - particle.position).squared();
    return other.mass * reach * reach * reach;
}

void advect(Particle& particle) { particle.position = particle.position + particle.velocity * 0.001f; }

struct Projectile {
    Vec3 position, velocity;
    float life, damage;
    uint32_t bounces, owner;
    uint8_t is_heavy, is_live;
    float trail[20];
};

Projectile make_projectile(size_t i) {
    Vec3 velocity = somewhere(i, 3) - Vec3{0.5f, 0.5f, 0.5f};
    return {somewhere(i, 0), velocity * 20, 10 * noise(i, 6), 5, 0, uint32_t(i), noise(i, 7) < 0.3f, noise(i, 8) < 0.9f, {}};
}

void fly(Projectile& shot) {
    if (!shot.is_live) return;
    if (shot.is_heavy) shot.velocity.y -= 0.1f;
    shot.position = shot.position + shot.velocity * 0.01f;
    if (shot.position.y < 0) {
        shot.position.y = -shot.position.y;
        shot.velocity.y = -shot.velocity.y;
        shot.bounces += 1;
    }
}

void expire(Projectile& shot) {
    shot.life -= 0.01f;
    if (shot.life < 0) {
        shot.is_live = 0;
        shot.damage = 0;
    }
}
