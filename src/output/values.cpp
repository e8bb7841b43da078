#include "output/values.hpp"

#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include "base/escape.hpp"

namespace braid::output {
namespace {

using timeline::Kind;
using timeline::Value;

template <Notation notation>
char* put_real(char* out, const Value& value) {
    const double number = value.as_real();
    if (notation == Notation::json && !std::isfinite(number)) {
        return put(out, std::isnan(number) ? "\"NaN\"" : number > 0 ? "\"Infinity\"" : "\"-Infinity\"");
    }
    constexpr std::size_t longest = 32;
    return (value.type().bits == 32 ? std::to_chars(out, out + longest, static_cast<float>(number))
                                    : std::to_chars(out, out + longest, number))
        .ptr;
}

char* put_integer(char* out, const Value& value, int base) {
    if (base == 10) {
        return value.kind() == Kind::signed_integer ? put_signed(out, value.as_signed())
                                                    : put_decimal(out, value.as_unsigned());
    }
    const std::uint64_t bits = value.as_unsigned() & (~std::uint64_t{0} >> (64 - value.type().bits));
    if (base == 16) return put_hexadecimal(put(out, "0x"), bits);
    return std::to_chars(put(out, base == 8 ? "0" : "0b"), out + 66, bits, base).ptr;
}

/// `RUNNING`, or where labels do not give the value, `READ|WRITE(0x3)`.
char* put_labelled(TextBuffer& buffer, char* out, const Value& value) {
    const timeline::Type& type = value.type();
    if (const timeline::Label* label = exact_label(value)) return put_plain_text(buffer, out, label->name);
    bool named = false;
    for (const timeline::Label& label : type.labels) {
        if (!type.covers(label, value.as_unsigned())) continue;
        if (named) *out++ = '|';
        out = put_plain_text(buffer, out, label.name);
        named = true;
    }
    if (!named) return put_integer(out, value, type.base);
    return put(put_integer(put(out, "("), value, type.base), ")");
}

template <Notation notation>
constexpr std::string_view separator = notation == Notation::json ? "," : ", ";

template <Notation notation>
[[gnu::noinline]] char* put_array(TextBuffer& buffer, char* out, const Value value) {
    *out++ = '[';
    for (std::size_t index = 0, count = value.size(); index < count; ++index) {
        out = buffer.room(out);
        out = put_value<notation>(buffer, index == 0 ? out : put(out, separator<notation>), value[index]);
    }
    return put(buffer.room(out), "]");
}

template <Notation notation>
[[gnu::noinline]] char* put_structure(TextBuffer& buffer, char* out, const Value value) {
    *out++ = '{';
    bool is_first = true;
    for (std::size_t index = 0, count = value.size(); index < count; ++index) {
        const timeline::Field& field = value.type().fields[index];
        const Value member = value[index];
        if ((notation == Notation::text && !member) || field.use == timeline::Field::Use::hidden) continue;
        out = buffer.room(out);
        if (!std::exchange(is_first, false)) out = put(out, separator<notation>);
        out = notation == Notation::json ? put(put_quoted<notation>(buffer, out, field.name), ":")
                                         : put(put_plain_text(buffer, out, field.name), "=");
        out = put_value<notation>(buffer, out, member);
    }
    return put(buffer.room(out), "}");
}

}  // namespace

char* put_plain_text(TextBuffer& buffer, char* out, std::string_view text) {
    return escape_for_terminal(buffer.room(out, text.size() * longest_escape), text);
}

const timeline::Label* exact_label(const Value& value) {
    if (value.type().labels_are_flags) return nullptr;
    for (const timeline::Label& label : value.type().labels) {
        if (label.lowest == value.as_unsigned() && label.highest == label.lowest) return &label;
    }
    return nullptr;
}

template <Notation notation>
char* put_any_value(TextBuffer& buffer, char* out, const Value& value) {
    switch (value.kind()) {
        case Kind::boolean:
            return put(out, value.as_unsigned() != 0 ? "true" : "false");
        case Kind::unsigned_integer:
        case Kind::signed_integer: {
            if (notation == Notation::text) {
                return value.type().labels.empty() ? put_integer(out, value, value.type().base)
                                                   : put_labelled(buffer, out, value);
            }
            const timeline::Label* label = exact_label(value);
            return label ? put_quoted<notation>(buffer, out, label->name) : put_integer(out, value, 10);
        }
        case Kind::real:
            return put_real<notation>(out, value);
        case Kind::text:
            return put_quoted<notation>(buffer, out, value.as_text());
        case Kind::array:
            return put_array<notation>(buffer, out, value);
        case Kind::structure:
            return put_structure<notation>(buffer, out, value);
        default:
            return put(out, notation == Notation::json ? "null" : "?");
    }
}

template char* put_any_value<Notation::text>(TextBuffer&, char*, const Value&);
template char* put_any_value<Notation::json>(TextBuffer&, char*, const Value&);

LabelledField::LabelledField(const timeline::Field* shown, Snippet text)
    : field(shown), label(std::move(text)) {
    const timeline::Type& type = *field->type;
    is_signed = type.kind == Kind::signed_integer;
    is_plain = (is_signed || type.kind == Kind::unsigned_integer) && type.labels.empty() && type.base == 10 &&
               type.order == std::endian::little && (type.bits == 32 || type.bits == 64) &&
               field->place == timeline::Field::Place::record && field->position % 8 == 0;
    is_thread_name = type.kind == Kind::text && type.length == timeline::thread_name_size &&
                     field->place == timeline::Field::Place::record;
    first = field->position / 8;
    if (!is_plain) return;
    shift = 64 - type.bits;

    last = first + type.bits / 8 - 4;
    mask = ~std::uint64_t{0} >> (is_signed ? 0 : shift);
}

std::vector<NamedField> flat_fields(const timeline::EventClass& event_class) {
    using Use = timeline::Field::Use;
    std::set<std::string_view> payload;
    for (const timeline::Field& field : event_class.fields()) {
        if (field.use == Use::payload) payload.insert(field.name);
    }
    std::vector<NamedField> fields;
    for (const timeline::Field& field : event_class.fields()) {
        if (field.use == Use::hidden) continue;
        const bool is_shadowed = field.use == Use::context && payload.contains(field.name);
        fields.push_back({is_shadowed ? "context." + field.name : field.name, &field});
    }
    return fields;
}

std::vector<LabelledField> json_members(const std::vector<NamedField>& fields) {
    std::vector<LabelledField> members;
    members.reserve(fields.size());
    for (const auto& [name, field] : fields) {
        members.emplace_back(field, Snippet((members.empty() ? "" : ",") + json_string(name) + ":"));
    }
    return members;
}

}  // namespace braid::output
