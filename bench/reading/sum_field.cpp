// usage: sum-field-cpp TRACE
// Adds up the times of all events, and one field, through the C++ library.

#include <braid/timeline.hpp>

#include <iostream>

int main(int count, char** arguments) try {
    if (count != 2) return 2;
    braid::Timeline timeline = braid::Timeline::open(arguments[1]);
    const braid::FieldHandle id = timeline.field("bench:item", "id");
    std::uint64_t sum = 0;
    for (const braid::Event& event : timeline) {
        sum += static_cast<std::uint64_t>(event.time().value_or(0));
        if (const braid::Value value = event[id]) sum += value.as_unsigned();
    }
    std::cout << sum << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
