#pragma once

#include "base/digits.hpp"
#include "base/escape.hpp"

#include "text/buffer.hpp"
#include "timeline/event.hpp"

/// Each function needs the buffer's slack to be free, and leaves at least half of it.
namespace braid::output {

enum class Notation { text, json };

template <Notation notation>
char* put_any_value(TextBuffer& buffer, char* out, const timeline::Value& value);

template <Notation notation>
[[gnu::always_inline]] inline char* put_quoted(TextBuffer& buffer, char* out, std::string_view text) {
    out = put(buffer.room(out, text.size() * longest_escape), "\"");
    return put(notation == Notation::json ? escape_for_json(out, text) : escape_for_terminal(out, text, true),
               "\"");
}

/// Writes padded text of `thread_name_size` bytes in quotes. Returns null if it needs escaping or fills them.
inline char* put_thread_name(char* out, const std::uint8_t* name) {
    std::size_t size = std::countr_zero(escapes_in(load<std::uint64_t>(name))) / 8;
    if (size == 8) size += std::countr_zero(escapes_in(load<std::uint64_t>(name + 8))) / 8;
    if (size == timeline::thread_name_size || name[size] != 0) return nullptr;
    std::memcpy(put(out, "\""), name, timeline::thread_name_size);
    return put(out + 1 + size, "\"");
}

template <Notation notation>
[[gnu::always_inline]] inline char* put_value(TextBuffer& buffer, char* out, const timeline::Value& value) {
    const timeline::Type& type = value.type();
    if (type.labels.empty() && (notation == Notation::json || type.base == 10)) {
        if (type.kind == timeline::Kind::unsigned_integer) return put_decimal(out, value.as_unsigned());
        if (type.kind == timeline::Kind::signed_integer) return put_signed(out, value.as_signed());
    }
    if (type.kind == timeline::Kind::text) return put_quoted<notation>(buffer, out, value.as_text());
    return put_any_value<notation>(buffer, out, value);
}

/// Without quotes, and harmless to a terminal.
char* put_plain_text(TextBuffer& buffer, char* out, std::string_view text);

/// The label that stands for this value and no other, if there is one.
const timeline::Label* exact_label(const timeline::Value& value);

/// A field and what is written before its value.
struct LabelledField {
    LabelledField(const timeline::Field* shown, Snippet text);

    /// Reads a plain number with no branch on its type: as its first and last four bytes.
    std::uint64_t number_in(const std::uint8_t* record) const {
        const std::uint64_t halves =
            std::uint64_t{load<std::uint32_t>(record + last)} << 32 | load<std::uint32_t>(record + first);
        return static_cast<std::uint64_t>(static_cast<std::int64_t>(halves) >> shift) & mask;
    }

    const timeline::Field* field;
    Snippet label;
    /// Most fields are plain numbers: decimal, little-endian, of 32 or 64 bits, and in the record.
    bool is_plain = false;
    bool is_signed = false;
    /// In the record, at `first`.
    bool is_thread_name = false;

    std::uint8_t shift = 0;
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::uint64_t mask = 0;
};

struct NamedField {
    std::string name;
    const timeline::Field* field;
};

/// The shown fields, for a format with one namespace: a context that shares its name with a part of the
/// payload is called `context.NAME`.
std::vector<NamedField> flat_fields(const timeline::EventClass& event_class);

/// The members of a JSON object: `"a":`, `,"b":` and so on.
std::vector<LabelledField> json_members(const std::vector<NamedField>& fields);

/// The text notation leaves out those that are absent.
template <Notation notation>
char* put_fields(TextBuffer& buffer, char* out, const timeline::Event& event,
                 const std::vector<LabelledField>& fields) {
    for (const LabelledField& shown : fields) {
        if (shown.is_plain) {
            const std::uint64_t number = shown.number_in(event.record);
            const std::uint64_t negative = number >> 63 & shown.is_signed;
            out = shown.label.write(buffer, out);
            *out = '-';
            out = put_decimal(out + negative, (number ^ -negative) + negative);
            continue;
        }
        if (shown.is_thread_name) {
            const std::uint8_t* name = event.record + shown.first;
            out = shown.label.write(buffer, out);
            char* const end = put_thread_name(out, name);
            out = end ? end : put_any_value<notation>(buffer, out, event[*shown.field]);
            continue;
        }
        const timeline::Value value = event[*shown.field];
        if (notation == Notation::json || value)
            out = put_value<notation>(buffer, shown.label.write(buffer, out), value);
    }
    return out;
}

}  // namespace braid::output
