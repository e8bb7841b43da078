#pragma once

#include "timeline/event.hpp"

namespace braid::timeline {

/// Reads one field of an event. Each kind has a neutral answer if the class lacks the field.
class AnyField {
public:
    AnyField() = default;
    AnyField(const Type& structure, std::string_view name) {
        if (const auto index = structure.find(name)) field_ = &structure.fields[*index];
    }

    explicit operator bool() const { return field_ != nullptr; }
    const Field* field() const { return field_; }

    [[gnu::always_inline]] Value value(const Event& event) const { return field_ ? event[*field_] : Value(); }

protected:
    const Field* field_ = nullptr;
};

struct TextField : AnyField {
    using AnyField::AnyField;

    [[gnu::always_inline]] std::string_view operator()(const Event& event) const {
        if (field_ && field_->place == Field::Place::record && field_->type->kind == Kind::text)
            return Value::padded_text(event.record + field_->position / 8, field_->type->length).as_text();
        const Value text = value(event);
        return text.kind() == Kind::text ? text.as_text() : std::string_view();
    }
};

struct NumberField : AnyField {
    NumberField() = default;
    NumberField(const Type& structure, std::string_view name)
        : NumberField(AnyField(structure, name).field()) {}
    explicit NumberField(const Field* field) {
        field_ = field;
        if (!field_ || field_->place != Field::Place::record || field_->position % 8 != 0) return;
        const Type& type = *field_->type;
        if (!type.is_integer() || type.order != std::endian::native) return;
        byte_ = field_->position / 8;
        if (type.bits == 16 && type.kind == Kind::unsigned_integer) form_ = Form::short_word;
        if (type.bits == 64) form_ = Form::long_word;
        if (type.bits == 32) form_ = type.kind == Kind::signed_integer ? Form::signed_word : Form::word;
    }

    [[gnu::always_inline]] std::uint64_t operator()(const Event& event, std::uint64_t absent = 0) const {
        if (form_ == Form::word) return load<std::uint32_t>(event.record + byte_, std::endian::native);
        if (form_ == Form::long_word) return load<std::uint64_t>(event.record + byte_, std::endian::native);
        if (form_ == Form::signed_word)
            return static_cast<std::uint64_t>(load<std::int32_t>(event.record + byte_, std::endian::native));
        if (form_ == Form::short_word) return load<std::uint16_t>(event.record + byte_, std::endian::native);
        if (!field_) return absent;
        return field_->place == Field::Place::stored ? number_in(event.stored[field_->position], absent)
                                                     : read_slowly(event, absent);
    }

private:
    /// All but the last lie at `byte_` of the record, in this machine's order.
    enum class Form : std::uint8_t { word, signed_word, short_word, long_word, other };

    static std::uint64_t number_in(const Value& value, std::uint64_t absent) {
        return value && value.kind() <= Kind::signed_integer ? value.as_unsigned() : absent;
    }

    [[gnu::noinline]] std::uint64_t read_slowly(const Event& event, std::uint64_t absent) const {
        return number_in(value(event), absent);
    }

    std::uint32_t byte_ = 0;
    Form form_ = Form::other;
};

/// The ID of a process, a thread or a processor.
struct IdField : NumberField {
    using NumberField::NumberField;

    [[gnu::always_inline]] std::int32_t operator()(const Event& event) const {
        return static_cast<std::int32_t>(NumberField::operator()(event, static_cast<std::uint64_t>(no_id)));
    }
};

struct RealField : AnyField {
    using AnyField::AnyField;

    double operator()(const Event& event) const {
        const Value number = value(event);
        if (number.kind() == Kind::real) return number.as_real();
        if (number.kind() == Kind::signed_integer) return static_cast<double>(number.as_signed());
        return number.kind() < Kind::real ? static_cast<double>(number.as_unsigned()) : 0;
    }
};

}  // namespace braid::timeline
