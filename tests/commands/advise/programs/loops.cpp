// One sweep in each form that programs use.
#include <cstddef>
#include <vector>

struct Dot {
    float x, y;
    int life;
    char rest[52];
    void drift() { x += y; }
};
std::vector<Dot> dots(1000);

void by_range() { for (auto& dot : dots) dot.x += dot.y; }
void by_index() { for (size_t i = 0; i < dots.size(); i++) dots[i].y += dots[i].x; }
void by_reference() { for (size_t i = 0; i < dots.size(); i++) { Dot& dot = dots[i]; dot.x -= dot.y, dot.life--; } }
void by_method() { for (Dot& dot : dots) dot.drift(); }
void by_iterator() { for (auto it = dots.begin(); it != dots.end(); ++it) it->y -= it->x; }
void by_pointer(Dot* dot, int n) { for (Dot* end = dot + n; dot != end; dot++) dot->y *= dot->x; }
void by_part(Dot* part, size_t n) { for (size_t i = 0; i < n; i++) part[i].life++; }

int main() {
    by_range(), by_index(), by_reference(), by_method(), by_iterator(), by_pointer(dots.data(), 1000), by_part(&dots[5], 900);
}
