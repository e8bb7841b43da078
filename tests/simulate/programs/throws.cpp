// Exceptions that pass destructors, are thrown again, and leave virtual functions.

#include "counted.h"

namespace shapes {

volatile int sink;

KEPT void release() {
    COUNT();
}

struct Guard {
    ~Guard() { release(); }
};

struct Shape {
    virtual ~Shape() = default;
    virtual int area(int depth) const = 0;
};

struct Nested : Shape {
    KEPT int area(int depth) const override {
        COUNT();
        const Guard guard;
        if (depth == 0) throw 7;
        return depth < 0 ? 0 : inner->area(depth - 1) + 1;
    }

    const Shape* inner = this;
};

KEPT void recovered() {
    COUNT();
}

KEPT void measure(const Shape& shape, int depth) {
    COUNT();
    try {
        sink = shape.area(depth);
    } catch (int) {
        if (depth == 2) throw;
        recovered();
        sink = 0;
    }
}

}  // namespace shapes

/// Each argument makes it run a hundred times longer.
int main(int count, char** /*arguments*/) {
    const shapes::Nested shape;
    for (int turn = 0; turn < 5 + 500 * (count - 1); ++turn) {
        const int depth = turn % 5 - 1;
        try {
            shapes::measure(shape, depth);
        } catch (...) {
            shapes::recovered();
        }
    }
}
