#include "formats/lttng0/marker.hpp"

#include "timeline/unique_names.hpp"

namespace braid::lttng0 {
namespace {

using timeline::Kind;
using timeline::Type;
using timeline::Value;

constexpr std::string_view recorded_type_prefix = "n1248hlLzZt";

struct Conversion {
    char letter = 0;
    unsigned size = 0;
    bool in_network_order = false;
};

/// Takes what follows a `#` or a `%`.
Conversion take_conversion(std::string_view& format, bool is_recorded_type, const Machine& machine) {
    const auto prefix = format.substr(
        0, format.find_first_not_of(is_recorded_type ? recorded_type_prefix : "-+ #.0123456789hlLzZt"));
    if (prefix.size() == format.size()) throw Error("its format ends in the middle of a type");
    Conversion conversion{format[prefix.size()], machine.int_size, prefix.starts_with('n')};
    format.remove_prefix(prefix.size() + 1);

    const char last = prefix.empty() ? ' ' : prefix.back();
    if (last == 'h') conversion.size = 2;
    if (last == 'l') conversion.size = machine.long_size;
    if (last == 'L' || prefix.ends_with("ll")) conversion.size = 8;
    if (last == 'z' || last == 'Z') conversion.size = machine.size_t_size;
    if (last == 't' || conversion.letter == 'p') conversion.size = machine.pointer_size;
    if (is_recorded_type && last >= '1' && last <= '8') conversion.size = last - '0';
    if (conversion.letter == 'c') conversion.size = 1;
    if (std::string_view("cspdiouxX").find(conversion.letter) == std::string_view::npos ||
        conversion.size > 8 || !std::has_single_bit(conversion.size)) {
        throw Error("its format has a type that is not known");
    }
    return conversion;
}

bool lacks_letter(std::string_view format) {
    const auto end = format.find_first_not_of(recorded_type_prefix);
    return end != std::string_view::npos && format[end] == '%';
}

Type type_of(const Conversion& recorded, const Conversion& passed, std::endian order) {
    if (passed.letter == 's') return {.kind = Kind::text};
    const auto is_hexadecimal = [](char letter) { return letter == 'p' || letter == 'x' || letter == 'X'; };
    return Type::integer(recorded.size * 8, recorded.letter == 'd' || recorded.letter == 'i',
                         recorded.in_network_order ? std::endian::big : order,
                         is_hexadecimal(recorded.letter) || is_hexadecimal(passed.letter) ? 16 : 10);
}

/// The first word before a conversion. Some have a legend, as in `rw(SYNC,BARRIER)`.
std::string field_name(std::string_view text, std::size_t index) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" ,")));
    const auto word = text.substr(0, text.find_first_of(" (="));
    return word.empty() ? "field" + std::to_string(index + 1) : std::string(word);
}

}  // namespace

Marker::Marker(std::string name, std::string_view format, const Machine& machine, timeline::Catalog& catalog)
    : aligns_(machine.aligns) {
    std::vector<timeline::Field> fields;
    std::optional<Conversion> recorded;
    std::string label;
    timeline::UniqueNames names;
    while (!format.empty()) {
        const char letter = format.front();
        format.remove_prefix(1);
        if (letter != '#' && letter != '%') {
            label += letter;
        } else if (format.starts_with(letter)) {
            format.remove_prefix(1);
        } else if (letter == '#' && lacks_letter(format)) {
            // Some kernels have `#1%d`, where the `%` counts as the recorded type's letter: lttv sees no
            // field.
            format.remove_prefix(format.find('%') + 1);
        } else if (letter == '#') {
            recorded = take_conversion(format, true, machine);
        } else {
            const Conversion passed = take_conversion(format, false, machine);
            const Type* type = catalog.add_type(type_of(recorded.value_or(passed), passed, machine.order));
            fields.push_back(
                timeline::Field::stored(names.take(field_name(label, fields.size())), type, fields.size()));
            alignment_ = std::max(alignment_, type->bits / 8U);
            recorded.reset();
            label.clear();
        }
    }
    event_class_ = catalog.add_class(std::move(name), std::move(fields));
}

void Marker::read(ByteReader& reader, timeline::Event& event, timeline::Arena& arena) const {
    if (aligns_) reader.align(alignment_);
    const Bytes start = reader.rest();
    Value* stored = arena.values(event_class_->fields().size());
    event.event_class = event_class_;
    event.stored = stored;
    for (const auto& field : event_class_->fields()) {
        if (field.type->kind == Kind::text) {
            *stored++ = Value::text(reader.string());
            continue;
        }
        const unsigned size = field.type->bits / 8;
        if (aligns_) reader.align(size);
        *stored++ = Value::read(field.type, reader.take(size).data(), 0);
    }
    event.record = start.data();
    event.record_size = start.size() - reader.rest().size();
}

}  // namespace braid::lttng0
