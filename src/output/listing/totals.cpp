#include "output/listing/totals.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace braid::listing {

using coresight::Element;
using coresight::ElementKind;
using coresight::Reason;

namespace {

std::uint16_t kind_and_source(const Element& element) {
    return static_cast<std::uint16_t>(static_cast<unsigned>(element.kind) | element.source << 8);
}

constexpr std::ptrdiff_t group_size = 16;

/// Adds up a group's instructions if all of it is like `first` in kind and source, and is taken or
/// conditional.
bool add_plain_group(const Element* group, const Element& first, std::uint64_t& instructions) {
    // Both hold an element's members from `count` to `flags`.
    using Words [[gnu::vector_size(16)]] = std::uint32_t;
    using Halves [[gnu::vector_size(16)]] = std::int16_t;
    const auto middle_of = [](const Element& element) {
        Halves middle;
        std::memcpy(&middle, reinterpret_cast<const char*>(&element) + offsetof(Element, count),
                    sizeof middle);
        return middle;
    };
    constexpr std::size_t kind_lane = (offsetof(Element, kind) - offsetof(Element, count)) / 2;
    constexpr std::size_t flags_lane = (offsetof(Element, flags) - offsetof(Element, count)) / 2;
    static_assert(kind_lane == 4 && flags_lane == 7);
    constexpr Halves mask = {0, 0, 0, 0, -1, 0, 0, Element::taken | Element::conditional};
    const Halves head = middle_of(first) & Halves{0, 0, 0, 0, -1, 0, 0, 0};
    Words sums{};
    Halves matches{};
    // Four are added up first, or each would wait for the one before.
#pragma GCC unroll 4
    for (std::ptrdiff_t index = 0; index < group_size; index += 4) {
        Words sum{};
        Halves match{};
#pragma GCC unroll 4
        for (std::ptrdiff_t each = 0; each < 4; ++each) {
            const Halves middle = middle_of(group[index + each]);
            sum += reinterpret_cast<Words>(middle);
            match += (middle & mask) == head;
        }
        sums += sum;
        matches -= match;
    }
    if (matches[kind_lane] != group_size || matches[flags_lane] != 0) return false;
    instructions += sums[0];
    return true;
}

}  // namespace

void Totals::Gap::add(const Gap& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
    count += other.count;
}

Totals::Totals(const coresight::Layout& layout) {
    const auto is_etm3 = [](const coresight::Source& source) {
        return source.config.protocol == coresight::Protocol::etm3;
    };
    for (const coresight::Source& source : layout.sources) {
        if (!source.id && is_etm3(source)) is_etm3_.set();
    }
    for (const coresight::Source& source : layout.sources) {
        if (source.id && *source.id < is_etm3_.size()) is_etm3_[*source.id] = is_etm3(source);
    }
}

void Totals::count(std::span<const Element> elements) {
    if (is_etm3_.any()) count_stray_jumps(elements);
    for (auto element = elements.begin(); element != elements.end();) {
        Source& source = sources[element->source];
        if (element->kind != ElementKind::range) {
            count_other(*element++, source);
            continue;
        }
        const auto first = element;
        const std::uint16_t head = kind_and_source(*first);
        std::uint64_t instructions = 0;
        while (elements.end() - element >= group_size && add_plain_group(&*element, *first, instructions)) {
            element += group_size;
        }
        const auto last = element + std::min(group_size, elements.end() - element);
        for (; element != last && kind_and_source(*element) == head; ++element) {
            instructions += element->count;
            if (!(element->flags & (Element::taken | Element::conditional))) [[unlikely]] {
                // In T32, an IT block can make any branch conditional.
                const bool is_branch = is_direct(element->type) || is_indirect(element->type);
                source.contradictions += is_branch && element->isa != coresight::Isa::t32;
            }
        }
        source.ranges += element - first;
        source.instructions += instructions;
    }
}

void Totals::count_stray_jumps(std::span<const Element> elements) {
    for (auto element = elements.begin(); element != elements.end();) {
        const std::uint8_t id = element->source;
        StrayJumps& jumps = sources[id].stray_jumps;
        for (; element != elements.end() && element->source == id; ++element) {
            if (is_etm3_[id]) jumps.take(*element);
        }
    }
}

void Totals::count_other(const Element& element, Source& source) {
    source.exceptions += element.kind == ElementKind::exception;
    source.messages += element.kind == ElementKind::message || element.kind == ElementKind::hardware_message;
    if (element.kind == ElementKind::missing_memory) {
        source.gaps[element.start >> 16].add({element.start, element.start, 1});
    }
    Reason reason = element.has(Element::after_overflow) ? Reason::overflow : element.reason;
    if (element.kind == ElementKind::end_of_trace || reason == Reason::debug_exit) reason = Reason::none;
    // ETMv4 reports an overflow twice: as it stops, and as it starts again.
    if (element.kind == ElementKind::no_sync && reason == Reason::overflow) reason = Reason::none;
    if (reason <= Reason::start) return;
    ++source.troubles.try_emplace(reason, Trouble{0, element.offset, element.start}).first->second.count;
    if (element.kind == ElementKind::no_sync && reason >= Reason::bad_packet) {
        note_damage({element.offset, element.source, reason});
    }
}

void Totals::count(std::span<const coresight::Packet> packets) {
    for (const coresight::Packet& packet : packets) {
        if (packet.kind == coresight::PacketKind::bad)
            note_damage({packet.offset, packet.source, packet.reason});
    }
}

void Totals::note_damage(const Damage& damage) {
    ++damage_count;
    if (first_damage.size() < damage_listed) first_damage.push_back(damage);
}

void Totals::clear() {
    sources.clear();
    first_damage.clear();
    damage_count = 0;
}

void Totals::add(const Totals& later) {
    for (const auto& [id, more] : later.sources) {
        Source& source = sources[id];
        source.ranges += more.ranges;
        source.instructions += more.instructions;
        source.exceptions += more.exceptions;
        source.messages += more.messages;
        source.contradictions += more.contradictions;
        source.stray_jumps.add(more.stray_jumps);
        for (const auto& [reason, trouble] : more.troubles) {
            const auto [entry, is_new] = source.troubles.try_emplace(reason, trouble);
            if (!is_new) entry->second.count += trouble.count;
        }
        for (const auto& [region, gap] : more.gaps) {
            source.gaps[region].add(gap);
        }
    }
    for (const Damage& damage : later.first_damage) {
        note_damage(damage);
    }
    damage_count += later.damage_count - later.first_damage.size();
}

}  // namespace braid::listing
