#pragma once

#include "export/digits.hpp"
#include "export/output_buffer.hpp"
#include "timeline/event.hpp"

/// Each function needs the buffer's slack to be free, and leaves at least half of it.
namespace braid::exports {

enum class Notation { text, json };

template <Notation notation>
char* put_any_value(OutputBuffer& buffer, char* out, const timeline::Value& value);

template <Notation notation>
[[gnu::always_inline]] inline char* put_value(OutputBuffer& buffer, char* out, const timeline::Value& value) {
    const timeline::Type& type = value.type();
    if (type.labels.empty() && (notation == Notation::json || type.base == 10)) {
        if (type.kind == timeline::Kind::unsigned_integer) return put_decimal(out, value.as_unsigned());
        if (type.kind == timeline::Kind::signed_integer) return put_signed(out, value.as_signed());
    }
    return put_any_value<notation>(buffer, out, value);
}

/// Without quotes, and harmless to a terminal.
char* put_plain_text(OutputBuffer& buffer, char* out, std::string_view text);

/// The label that stands for this value and no other, if there is one.
const timeline::Label* exact_label(const timeline::Value& value);

/// A field and what is written before its value.
struct LabelledField {
    const timeline::Field* field;
    Snippet label;
};

/// The members of a JSON object: `"a":`, `,"b":` and so on.
std::vector<LabelledField> json_members(const std::vector<const timeline::Field*>& fields);

/// The text notation leaves out those that are absent.
template <Notation notation>
char* put_fields(OutputBuffer& buffer, char* out, const timeline::Event& event,
                 const std::vector<LabelledField>& fields) {
    for (const LabelledField& shown : fields) {
        const timeline::Value value = event[*shown.field];
        if (notation == Notation::json || value)
            out = put_value<notation>(buffer, shown.label.write(buffer, out), value);
    }
    return out;
}

}  // namespace braid::exports
