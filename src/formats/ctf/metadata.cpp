#include "formats/ctf/metadata.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/quantity.hpp"

namespace braid::ctf {
namespace {

constexpr std::uint32_t metadata_magic = 0x75D11D57;
constexpr char record_separator = '\x1e';

std::optional<std::endian> packet_order(std::string_view content) {
    for (const std::endian order : {std::endian::little, std::endian::big}) {
        if (content.size() >= 4 && load<std::uint32_t>(content.data(), order) == metadata_magic) return order;
    }
    return std::nullopt;
}

std::size_t text_start(std::string_view text) {
    return std::min(text.find_first_not_of(" \t\r\n", text.starts_with("\xEF\xBB\xBF") ? 3 : 0), text.size());
}

/// The text of packetised metadata, and where each packet's part of it lies in the file.
struct JoinedText {
    std::string text;
    std::map<std::size_t, std::size_t> file_offsets{{0, 0}};

    std::size_t file_offset(std::size_t offset) const {
        const auto& [start, in_file] = *std::prev(file_offsets.upper_bound(offset));
        return in_file + (offset - start);
    }
};

/// A header has the content and packet sizes, in bits, at 24 and 28, then one byte each for compression,
/// encryption, checksum, major and minor version (CTF 1.8, section 7.1). CTF 2 adds three reserved bytes and
/// the header's size.
JoinedText join_packets(const std::string& file, std::string_view content, timeline::Warnings& warnings) {
    JoinedText joined;
    for (std::size_t offset = 0; offset < content.size();) {
        const std::string_view packet = content.substr(offset);
        if (text_start(packet) == packet.size()) break;
        const auto order = packet_order(packet);
        const std::size_t header_size = packet.size() > 35 && packet[35] == 2 ? 44 : 37;
        const auto size_at = [&](std::size_t place) -> std::size_t {
            return order && packet.size() >= header_size ? load<std::uint32_t>(&packet[place], *order) / 8
                                                         : 0;
        };
        const std::size_t used = size_at(24);
        if (used < header_size || size_at(28) < used) {
            warnings.damage(file, offset, "this is no metadata packet; the rest of the file is skipped");
            break;
        }
        if (packet[32] != 0 || packet[33] != 0) {
            throw Error(file + ": compressed or encrypted metadata is not supported");
        }
        if (used > packet.size()) warnings.damage(file, content.size(), "the file ends inside a packet");
        joined.file_offsets[joined.text.size()] = offset + header_size;
        joined.text += packet.substr(header_size, used - header_size);
        offset += size_at(28);
    }
    return joined;
}

/// Also without its first separator, which the parser then asks for.
bool is_json(std::string_view text) {
    return text.starts_with(record_separator) || text.starts_with('{') || text.starts_with('[');
}

}  // namespace

void Budget::refuse() {
    throw Error("the metadata expands to over " + format_count(most_metadata_parts) +
                " parts; record fewer kinds of event in one trace");
}

void check_depth(std::size_t depth) {
    if (depth > deepest_type)
        throw Error("a type is nested over " + format_count(deepest_type) + " deep; declare a flatter one");
}

void Declaration::add_child(Declaration child) {
    weight += child.weight;
    depth = std::max(depth, child.depth + 1);
    check_depth(depth);
    if (weight > most_type_parts)
        throw Error("a type has over " + format_count(most_type_parts) +
                    " parts; use an array for its members");
    if (shape == Shape::structure || shape == Shape::array) {
        alignment = std::max({alignment, child.alignment, child.bit_field_unit});
    }
    children.push_back(std::move(child));
}

void Declaration::charge_copy(Budget& budget) const {
    budget.add_parts(children.size());
    budget.add_steps(name.size() + clock_name.size());
    for (const auto* list : {&labels, &chosen_by}) {
        for (const timeline::Label& label : *list) {
            budget.add_steps(sizeof label + label.name.size());
        }
    }
    for (std::size_t index = 0; reference && index < reference->path.size(); ++index) {
        budget.add_steps(sizeof(std::string) + reference->path[index].size());
    }
    for (const Declaration& child : children) {
        child.charge_copy(budget);
    }
}

bool Declaration::is_integer() const {
    return (shape == Shape::number || shape == Shape::variable_integer) && kind != timeline::Kind::real;
}

bool Declaration::has_target(std::uint32_t target) const {
    return std::ranges::count(targets, target) != 0 ||
           std::ranges::any_of(children, [&](const Declaration& child) { return child.has_target(target); });
}

Declaration Declaration::array_of(Declaration element) {
    Declaration array{.shape = Shape::array};
    array.add_child(std::move(element));
    return array;
}

Declaration Declaration::blob() {
    return array_of({.shape = Shape::number, .alignment = 8, .bits = 8, .base = 16});
}

Declaration Declaration::as_blob() const {
    if (bits % 8 != 0 || alignment % 8 != 0) throw Error("a number of over 64 bits must be whole bytes");
    Declaration result = blob();
    result.alignment = alignment;
    result.length = bits / 8;
    return result;
}

std::uint32_t checked_size(std::uint64_t bits) {
    if (bits == 0 || bits > 65536) throw Error(std::to_string(bits) + " bits is not a possible size");
    return static_cast<std::uint32_t>(bits);
}

std::uint32_t checked_alignment(std::uint64_t bits) {
    if (!std::has_single_bit(bits) || bits > (1U << 24)) {
        throw Error("an alignment of " + std::to_string(bits) + " is not a power of two up to 2^24");
    }
    return static_cast<std::uint32_t>(bits);
}

std::string Metadata::variable(std::string_view key) const {
    const auto found = std::ranges::find(environment, key, &std::pair<std::string, std::string>::first);
    return found == environment.end() ? "" : found->second;
}

bool looks_like_metadata(std::string_view content) {
    const std::string_view text = content.substr(text_start(content));
    return packet_order(content) || is_json(text) || text.starts_with("/* CTF") ||
           text.starts_with("typealias") || text.starts_with("trace");
}

Metadata read_metadata(const std::string& file, Bytes content, timeline::Warnings& warnings) {
    if (content.size() > largest_metadata) {
        throw Error(file + " has " + format_size(content.size()) + ", and metadata may have " +
                    format_size(largest_metadata) + "; record fewer kinds of event in one trace");
    }
    std::string_view text = as_text(content);
    JoinedText joined;
    if (packet_order(text)) {
        joined = join_packets(file, text, warnings);
        text = joined.text;
    }
    const std::size_t start = text_start(text);
    text.remove_prefix(start);

    Metadata metadata;
    try {
        (is_json(text) ? parse_json_metadata : parse_tsdl)(text, metadata);
    } catch (const SyntaxError& error) {
        const auto line = std::ranges::count(text.substr(0, error.offset), '\n') + 1;
        const std::string problem = "line " + std::to_string(line) + ": " + error.problem;
        if (metadata.events.empty() || metadata.budget.is_spent()) throw Error(file + ", " + problem);
        warnings.damage(file, joined.file_offset(start + error.offset),
                        problem + "; the rest of the metadata is skipped");
    }
    for (EventDeclaration& event : metadata.events) {
        event.offset = joined.file_offset(start + event.offset);
    }
    if (metadata.streams.empty()) metadata.streams.emplace_back();
    return metadata;
}

}  // namespace braid::ctf
