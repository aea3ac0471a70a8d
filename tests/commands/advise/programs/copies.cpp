// Each way to copy a record or to refer to one, on a line of its own. No type here has a default constructor.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

struct Spot { Spot(float x, float y) : x(x), y(y) {} float x, y; };
int made;
struct Crab {
    Crab(int i) : spot(i % 9, i % 5), id(made++), is_shy(i % 2), name(40, 'a' + i % 26) {}
    Spot spot;
    int id;
    unsigned is_shy : 1;
    std::string name;
};
// The header goes here.
std::vector<Crab> crabs;

void walk() { for (size_t i = 0; i < crabs.size(); i++) crabs[i].spot.x += crabs[i].spot.y; }
template <class T> int bumped(T value) { return ++value.id; }
template <class All> void rotate(All& all) { auto kept = all[5]; all[5] = all[6], all[6] = kept; }
auto last() { return crabs.back(); }
void rename(Crab& crab) { crab.name += "!"; }

int main() {
    for (int i = 0; i < 300; i++) crabs.emplace_back(i);
    walk(), walk();
    auto first = crabs[0];
    crabs[0] = crabs[1], crabs[1] = first;
    for (auto crab : crabs) crab.id = -1;
    for (auto& crab : crabs) rename(crab);
    Crab &a = crabs[2], &b = crabs[3];
    std::swap(a, b);
    bumped(crabs[4]), rotate(crabs), last().name += "?";
    std::for_each(crabs.begin(), crabs.end(), [](auto crab) { rename(crab); });
    auto later = [kept = crabs[7]] { return kept.id; };
    auto spot = crabs[8].spot;
    const Spot& watched = crabs[8].spot;
    crabs[7].id = 700, crabs[8].spot = crabs[9].spot, crabs[8].is_shy = crabs[9].is_shy;
    std::printf("%d %g %g %zu\n", later(), spot.x, watched.x, sizeof crabs[0]);
    std::sort(crabs.begin() + 20, crabs.end(), [](const auto& a, const auto& b) { return a.id > b.id; });
    for (const auto& crab : crabs) std::printf("%d %g %d %s %d\n", crab.id, crab.spot.x, int(crab.is_shy), crab.name.c_str(), made);
}
