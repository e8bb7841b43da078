#include "timeline/filter.hpp"

#include <algorithm>

#include "base/quantity.hpp"
#include "fuzz/target.hpp"
#include "timeline/printf.hpp"

namespace braid::fuzz {
namespace {

using timeline::Field;
using timeline::Kind;
using timeline::Type;
using timeline::Value;
namespace types = timeline::types;

/// Events in pairs with the same values: in the record, where a fast path compares them, and stored.
struct FilterSample {
    static constexpr std::size_t count = 4;

    FilterSample() {
        Type colour = Type::integer(8, false);
        colour.labels = {{"red", 0, 1}, {"blue", 255, 255}};
        const Type* point = catalog.add_type(
            {.kind = Kind::structure,
             .fields = {Field::at_byte("x", &types::i64, 0), Field::at_byte("y", &types::f64, 8)}});
        const std::pair<const char*, const Type*> members[] = {
            {"u", &types::u64},
            {"i", &types::i64},
            {"h", catalog.add_type(Type::integer(16, true, std::endian::big))},
            {"e", catalog.add_type(colour)},
            {"b", &types::boolean},
            {"f", catalog.add_type({.kind = Kind::real, .bits = 32})},
            {"s", catalog.add_type({.kind = Kind::text, .length = 3})},
            {"a", catalog.add_type(Type::packed_array(&types::byte, 4))},
            {"p", point}};
        std::vector<Field> placed;
        std::vector<Field> stored;
        for (const auto& [name, type] : members) {
            placed.push_back(Field::at_byte(name, type, 0));
            stored.push_back(Field::stored(name, type, stored.size()));
        }
        const auto* in_record = catalog.add_class("span:sell:begin", placed, timeline::Role::span_begin);
        const auto* beside = catalog.add_class("span:sell:begin", stored, timeline::Role::span_begin);
        for (std::size_t index = 0; index < count; ++index) {
            for (const Field& field : placed) {
                values[index].push_back(Value::read(field, records[index], nullptr));
            }
            timeline::Event event{.time = index == 0 ? timeline::no_time : 5,
                                  .event_class = in_record,
                                  .record = records[index],
                                  .stored = values[index].data(),
                                  .thread_name = index == 0 ? nullptr : catalog.intern("main"),
                                  .pid = static_cast<std::int32_t>(index) - 1};
            events.push_back(event);
            event.event_class = beside;
            events.push_back(event);
        }
    }

    timeline::Catalog catalog;
    std::uint8_t records[count][16] = {
        {}, {'t', 'e', 'a'}, {0, 0, 0, 0, 0, 0, 0, 0x80, 1}, {255, 255, 255, 255, 255, 255, 255, 255, 255}};
    std::vector<Value> values[count];
    std::vector<timeline::Event> events;
};

const FilterSample& filter_sample() {
    static const FilterSample sample;
    return sample;
}

void apply_filter(timeline::FilterOptions options) {
    const FilterSample& sample = filter_sample();
    timeline::Filter filter(std::move(options));
    const auto chosen = filter.select(sample.events);
    for (std::size_t index = 0; index < sample.events.size(); index += 2) {
        require(std::ranges::count(chosen, &sample.events[index]) ==
                    std::ranges::count(chosen, &sample.events[index + 1]),
                "where a value is kept does not matter");
    }
    filter.check(sample.catalog);
}

void apply_format(std::string_view format, timeline::PrintfDialect dialect) {
    const std::vector<Value>& values = filter_sample().values[format.size() % FilterSample::count];
    std::size_t taken = 0;
    std::string text;
    timeline::format_printf(
        text, format,
        [&](const timeline::Conversion&) { return taken < values.size() ? values[taken++] : Value(); },
        dialect);
    require(text.size() <= format.size() + 2048 * values.size(), "a conversion's width is limited");
}

/// The first byte says what the rest is.
void read_typed_text(Bytes input) {
    if (input.empty()) return;
    const std::string_view text = as_text(input.subspan(1));
    switch (input[0]) {
        case 'g':
            // The C library matches it, and may take exponential time over a long one.
            return apply_filter({.names = {std::string(text.substr(0, 24))}});
        case 'd':
            return require(!format_duration(parse_duration(text)).starts_with('-'),
                           "a duration is not negative");
        case 's':
            return require(!format_size(parse_size(text)).empty(), "a size can be shown");
        case 'h':
            return require(parse_frequency(text) >> 63 == 0, "a frequency does not wrap");
        case 'm':
        case 'k':
            return apply_format(
                text, input[0] == 'k' ? timeline::PrintfDialect::kernel : timeline::PrintfDialect::c);
        default:
            return apply_filter({.where = std::string(text)});
    }
}

const Target filter_target("filter", read_typed_text, [] {
    return Seeds{R"(wu > 3 && i % 7 <= 0x10 && (h & 0b11) != 010 || !(s == "te\a" && e != 'red'))",
                 "w-p.y * 1.5e3 / f >= (a[$pid] << 2 | ~u >> 1 ^ p.x) - $time + b == true",
                 "wu % 5 == 1 && i >= 9223372036854775807 && e < 255",
                 R"(w$name < "z" || $thread == s || $cpu || $tid)",
                 "gspan:[a-s]e?l*",
                 "d1.25 ms",
                 "s1.5MiB",
                 "h19.2MHz",
                 "m%-*.*d %#hhx %c %8.2f %.2s %% %n %llu",
                 "k%pS %pI4 %+05zd %'g"};
});

}  // namespace
}  // namespace braid::fuzz
