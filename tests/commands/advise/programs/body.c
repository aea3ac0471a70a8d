#include <stddef.h>

struct body {
    char tag;
    struct { double x, y; } position;
    float mass, pull;
    struct body* partner;
};

struct body make(size_t i, struct body* partner) { return (struct body){'b', {(double)i, 1}, 2, 0, partner}; }

int main(void) { return 1; }
