#include "abi/interface.hpp"

#include <algorithm>

namespace braid::abi {

void Interface::sort() {
    std::sort(events.begin(), events.end());
    events.erase(std::unique(events.begin(), events.end()), events.end());
}

std::string integer_type(unsigned bits, bool is_signed) {
    return (is_signed ? "i" : "u") + std::to_string(bits);
}

std::string list_type(const std::string& element, std::uint64_t length) {
    return length ? "array(" + element + ", " + std::to_string(length) + ")" : "sequence(" + element + ")";
}

std::string text_type(std::uint64_t length) {
    return length ? list_type("char", length) : "str";
}

Number stored_number(std::uint64_t value, unsigned bits, bool is_signed) {
    const Number span = Number{1} << bits;
    const Number stored = value % span;
    return is_signed && stored >= span / 2 ? stored - span : stored;
}

std::string to_string(Number number) {
    return number < 0 ? std::to_string(static_cast<std::int64_t>(number))
                      : std::to_string(static_cast<std::uint64_t>(number));
}

}  // namespace braid::abi
