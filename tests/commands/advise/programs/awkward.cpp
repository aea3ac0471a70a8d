// One of each kind of member that a real entity has.
#include <array>
#include <cstdint>
#include <string>

template <class T> struct Pair { T x, y; };
enum class Mood : uint8_t { calm, angry };
struct Named { uint16_t id = 0; };

class Actor : public Named {
    Mood mood = Mood::calm;
    Pair<float> position = {0, 0};

public:
    unsigned is_live : 1, level : 6;
    union { float heat; int32_t charge; };
    std::array<double, 2> weights = {1, 2};
    char label[12] = "actor";
    Actor* leader;
    static int instances;

    Actor(size_t i, Actor* leader) : is_live(i % 3 != 0), level(0), heat(float(i)), leader(leader) { id = uint16_t(i); }
    void step() { position.x += heat; if (is_live) level++; }
    void obey(Actor& other) { mood = other.id % 2 ? Mood::angry : Mood::calm; other.weights[1] += id; }
};

struct Owner { float x; std::string name; };
struct Diamond : virtual Named { float x; };

struct Plain { float x, y; int32_t tag; Plain* next; };
Plain make(size_t i, Plain* next) { return {float(i), 1, 0, next}; }
__attribute__((noinline)) void outlined(Plain& plain) { plain.x += plain.y; }
int ticks;

void defined_elsewhere();
int main() { defined_elsewhere(); }
