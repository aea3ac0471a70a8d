// Records with a string, which are sorted, erased, copied and appended to while they are timed.
#include <algorithm>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

struct Vec { float x, y; };
struct Animal {
    Vec place;
    unsigned is_tame : 1, age : 7;
    float legs[2];
    std::string name;
    double weight;
};

void graze(std::vector<Animal>& herd) {
    for (auto it = herd.begin(); it != herd.end(); ++it) it->place.x += it->legs[it->is_tame], it->age++;
}

void breed(std::vector<Animal>& herd) {
    std::stable_sort(herd.begin(), herd.end(), [](const Animal& a, const Animal& b) { return a.place.x < b.place.x; });
    herd.erase(std::remove_if(herd.begin(), herd.end(), [](const Animal& it) { return it.age % 9 == 0; }), herd.end());
    for (size_t i = 0; i < 400; i++) {
        Animal young = herd[i];
        young.age = 1, young.name += " the younger";
        herd.push_back(young);
    }
}

int main() {
    int count = 0;
    std::ifstream("count.txt") >> count;
    std::vector<Animal> herd;
    for (int i = 0; i < count; i++) herd.push_back({{float(i % 37), 0}, i % 2u, i % 50u, {1, 3}, std::to_string(i), 70});
    for (int year = 0; year < 3; year++) graze(herd), breed(herd);
    std::ofstream out("count.txt");
    for (const Animal& animal : herd) out << animal.name << ' ' << animal.place.x << '\n';
}
