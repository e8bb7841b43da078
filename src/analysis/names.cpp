#include "analysis/names.hpp"

#include <charconv>

namespace braid::analysis {

const Name& Names::find(std::string_view text) {
    const auto found = by_text_.find(text);
    if (found != by_text_.end()) return *found->second;
    const Name& name =
        names_.emplace_back(Name{std::string(text), static_cast<std::uint32_t>(names_.size())});
    by_text_.emplace(name.text, &name);
    return name;
}

const Name& Names::of_address(std::uint64_t address) {
    const Name*& name = by_address_[address];
    if (!name) {
        char text[18] = "0x";
        name = &find({text, std::to_chars(text + 2, std::end(text), address, 16).ptr});
    }
    return *name;
}

}  // namespace braid::analysis
