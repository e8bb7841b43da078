#include "kernel_abi/btf.hpp"

#include <algorithm>

#include "base/bytes.hpp"

namespace braid::kernel_abi {
namespace {

constexpr std::uint16_t btf_magic = 0xeB9F;
constexpr std::size_t btf_header_size = 24;
/// Both a type and a member are three words.
constexpr std::size_t btf_entry_size = 12;
constexpr std::string_view tracepoint_prefix = "btf_trace_";

enum BtfKind : std::uint32_t { btf_structure = 4, btf_union = 5, btf_typedef = 8 };

/// By kind: the bytes that follow a type once, and those for each of its items.
constexpr std::pair<std::uint8_t, std::uint8_t> btf_tails[] = {
    {0, 0}, {4, 0}, {0, 0}, {12, 0}, {0, 12}, {0, 12}, {0, 8}, {0, 0}, {0, 0}, {0, 0},
    {0, 0}, {0, 0}, {0, 0}, {0, 8},  {4, 0},  {0, 12}, {0, 0}, {4, 0}, {0, 0}, {0, 12}};

std::uint32_t btf_kind(std::uint32_t info) {
    return info >> 24 & 0x1f;
}

std::size_t btf_item_count(std::uint32_t info) {
    return info & 0xffff;
}

}  // namespace

Btf::Btf(std::string bytes) : bytes_(std::move(bytes)) {
    if (bytes_.size() < btf_header_size ||
        load<std::uint16_t>(bytes_.data(), std::endian::native) != btf_magic)
        return;
    const auto after_header = [&](std::uint64_t offset) {
        return static_cast<std::size_t>(std::min<std::uint64_t>(word(4) + offset, bytes_.size()));
    };
    strings_ = after_header(word(16));
    const std::size_t end = after_header(std::uint64_t{word(8)} + word(12));
    for (std::size_t place = after_header(word(8)); place + btf_entry_size <= end;) {
        const std::uint32_t info = word(place + 4);
        const std::uint32_t kind = btf_kind(info);
        if (kind >= std::size(btf_tails)) break;
        if (kind == btf_structure || (kind == btf_typedef && name_at(place).starts_with(tracepoint_prefix)))
            named_.try_emplace(name_at(place), static_cast<std::uint32_t>(places_.size()));
        places_.push_back(place);
        place += btf_entry_size + btf_tails[kind].first + btf_tails[kind].second * btf_item_count(info);
    }
}

std::uint32_t Btf::word(std::size_t place) const {
    return place + 4 <= bytes_.size() ? load<std::uint32_t>(&bytes_[place], std::endian::native) : 0;
}

std::string_view Btf::name_at(std::size_t place) const {
    constexpr std::size_t longest_name = 512;
    if (word(place) >= bytes_.size() - strings_) return {};
    const std::string_view rest = std::string_view(bytes_).substr(strings_ + word(place), longest_name);
    return rest.substr(0, rest.find('\0'));
}

std::optional<std::uint32_t> Btf::find_member(std::uint32_t type, std::string_view member,
                                              unsigned& budget) const {
    if (type == 0 || type >= places_.size() || budget == 0) return std::nullopt;
    --budget;
    const std::uint32_t info = word(places_[type] + 4);
    if (btf_kind(info) != btf_structure && btf_kind(info) != btf_union) return std::nullopt;
    // With the highest bit, the top of an offset is the width of a bit field.
    const std::uint32_t offset_mask = info >> 31 ? 0xffffff : UINT32_MAX;
    for (std::size_t index = 1; index <= btf_item_count(info); ++index) {
        const std::size_t place = places_[type] + btf_entry_size * index;
        const std::uint32_t offset = (word(place + 8) & offset_mask) / 8;
        const std::string_view name = name_at(place);
        if (name == member) return offset;
        if (const auto inner = name.empty() ? find_member(word(place + 4), member, budget) : std::nullopt)
            return offset + *inner;
    }
    return std::nullopt;
}

std::optional<std::uint32_t> Btf::offset_of(std::string_view structure, std::string_view member) const {
    // Damaged types may contain each other.
    unsigned budget = 256;
    const auto found = named_.find(structure);
    return found == named_.end() ? std::nullopt : find_member(found->second, member, budget);
}

std::optional<std::uint32_t> Btf::tracepoint(std::string_view name) const {
    const auto found = named_.find(std::string(tracepoint_prefix).append(name));
    return found == named_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace braid::kernel_abi
