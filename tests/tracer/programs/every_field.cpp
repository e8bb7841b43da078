#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "every_field.h"

namespace {

enum class Mode : unsigned char { idle, busy };

BRAID_EVENT(test, standard_types, (str, owned), (str, view), (sequence(i32), items),
            (enum(u8, Mode::idle, Mode::busy), mode), (ptr, nothing));

}  // namespace

template <typename Value>
void from_template(Value value) {
    BRAID_SCOPE("template", (str, temporary, std::string(20, 'x').c_str()));
    BRAID_COUNTER("either", value);
}

int main(int count, char** /*arguments*/) {
    if (count == 1) return std::printf("%d evaluated\n", trace_every_field()) < 0;
    const std::vector<int> items = {-1, 2};
    BRAID_TRACE(test, standard_types, std::string("owned"), std::string_view("viewed", 4), items, Mode::busy,
                nullptr);
    from_template(1);
    from_template(1.5);
    [] { BRAID_MARK("from a lambda"); }();
}
