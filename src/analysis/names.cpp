#include "analysis/names.hpp"

#include <fmt/format.h>

namespace braid::analysis {
namespace {

/// A CTF export also has this in place of an absent symbol or file.
constexpr std::string_view unknown = "[unknown]";

std::string_view without_folder(std::string_view path) {
    return path.starts_with('[') ? path : path.substr(path.rfind('/') + 1);
}

}  // namespace

std::string Name::qualified() const {
    if (binary.empty() || text.starts_with('[')) return text;
    if (!address) return fmt::format("{} ({})", text, without_folder(binary));
    return fmt::format("{} ({}+{:#x})", text, without_folder(binary), *address);
}

const Name& Names::of(std::string_view text) {
    if (const auto found = by_text_.find(text); found != by_text_.end()) return *found->second;
    const Name& name =
        names_.emplace_back(Name{std::string(text), static_cast<std::uint32_t>(names_.size())});
    by_text_.emplace(name.text, &name);
    return name;
}

const Name& Names::of(const Function& function) {
    if (function.binary_id != 0) {
        const Name*& known = by_place_[{function.binary_id, function.address}];
        return *(known = known ? known : &add(function));
    }
    const auto if_known = [](std::string_view text) { return text == unknown ? std::string_view() : text; };
    const std::string_view symbol = if_known(function.symbol);
    const std::tuple key(symbol, if_known(function.binary),
                         symbol.empty() ? function.address : Function::no_address);
    const auto found = by_description_.find(key);
    if (found != by_description_.end()) return *found->second;
    return *by_description_.emplace(key, &add({0, std::get<2>(key), function.symbol, function.binary}))
                .first->second;
}

const Name& Names::add(const Function& function) {
    Name name{std::string(function.symbol), static_cast<std::uint32_t>(names_.size())};
    if (function.binary != unknown) name.binary = function.binary;
    if (function.address != Function::no_address) name.address = function.address;
    if (name.text.empty() || name.text == unknown) {
        const std::string_view file = name.binary.empty() ? unknown : without_folder(name.binary);
        name.text = !name.address ? (file.starts_with('[') ? std::string(file) : fmt::format("[{}]", file))
                    : name.binary.empty() ? fmt::format("{:#x}", *name.address)
                                          : fmt::format("{}+{:#x}", file, *name.address);
    }
    return names_.emplace_back(std::move(name));
}

}  // namespace braid::analysis
