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

int main() {
    const shapes::Nested shape;
    for (int depth = -1; depth < 4; ++depth) {
        try {
            shapes::measure(shape, depth);
        } catch (...) {
            shapes::recovered();
        }
    }
}
