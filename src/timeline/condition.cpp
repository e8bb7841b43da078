#include "timeline/condition.hpp"

#include <algorithm>
#include <compare>

namespace braid::timeline {

using Operation = Expression::Operation;

/// Integers are 128 bits wide, so that signed and unsigned ones compare as people expect.
struct Condition::Operand {
    Value value;
    __int128_t integer = 0;

    Operand() = default;
    Operand(const Value& from)
        : value(from),
          integer(from.kind() == Kind::signed_integer ? from.as_signed() : __int128_t{from.as_unsigned()}) {
        if (from.kind() == Kind::boolean) integer = integer != 0;
    }
    static Operand of(__int128_t number) {
        Operand result(Value::integer(0));
        result.integer = number;
        return result;
    }
    static Operand of_id(std::int32_t id) { return id == no_id ? Operand() : of(id); }

    bool is_whole() const { return value.type().is_integer() || value.kind() == Kind::boolean; }
    bool is_number() const { return is_whole() || value.kind() == Kind::real; }
    bool is_text() const { return value.kind() == Kind::text; }
    double real() const { return is_whole() ? static_cast<double>(integer) : value.as_real(); }
    bool is_float() const { return value.kind() == Kind::real && value.type().bits == 32; }

    std::optional<bool> compare(Operation operation, const Operand& other) const {
        std::partial_ordering order = std::partial_ordering::unordered;
        if (is_whole() && other.is_whole()) {
            order = integer <=> other.integer;
        } else if (is_number() && other.is_number()) {
            // What is printed as 0.1 must equal 0.1, though a float's 0.1 is not a double's.
            order = is_float() || other.is_float()
                        ? static_cast<float>(real()) <=> static_cast<float>(other.real())
                        : real() <=> other.real();
        } else if (is_text() && other.is_text()) {
            order = value.as_text() <=> other.value.as_text();
        } else if (is_text() && other.is_whole()) {
            return other.compare(operation, *this);
        } else if (is_whole() && other.is_text() && !value.type().labels.empty() &&
                   operation <= Operation::unequal) {
            const bool named = std::ranges::any_of(value.type().labels, [&](const Label& label) {
                return label.name == other.value.as_text() && value.type().covers(label, value.as_unsigned());
            });
            if (named) order = std::partial_ordering::equivalent;
        } else {
            return std::nullopt;
        }
        switch (operation) {
            case Operation::equal:
                return std::is_eq(order);
            case Operation::unequal:
                return std::is_neq(order);
            case Operation::less:
                return std::is_lt(order);
            case Operation::at_most:
                return std::is_lteq(order);
            case Operation::greater:
                return std::is_gt(order);
            default:
                return std::is_gteq(order);
        }
    }

    Operand calculate_reals(Operation operation, double right) const {
        switch (operation) {
            case Operation::add:
                return Value::real(real() + right);
            case Operation::subtract:
                return Value::real(real() - right);
            case Operation::multiply:
                return Value::real(real() * right);
            case Operation::divide:
                return right == 0 ? Value() : Value::real(real() / right);
            default:
                return {};
        }
    }

    Operand calculate(Operation operation, const Operand& other) const {
        if (!is_number() || !other.is_number()) return {};
        if (!is_whole() || !other.is_whole()) return calculate_reals(operation, other.real());
        const __int128_t right = other.integer;
        const auto bits = static_cast<__uint128_t>(integer);
        const bool shifts = right >= 0 && right < 128;
        switch (operation) {
            case Operation::add:
                return of(static_cast<__int128_t>(bits + right));
            case Operation::subtract:
                return of(static_cast<__int128_t>(bits - right));
            case Operation::multiply:
                return of(static_cast<__int128_t>(bits * right));
            case Operation::divide:
                return right == 0 ? Operand()
                                  : of(right == -1 ? static_cast<__int128_t>(-bits) : integer / right);
            case Operation::remainder:
                return right == 0 ? Operand() : of(right == -1 ? 0 : integer % right);
            case Operation::bit_and:
                return of(integer & right);
            case Operation::bit_or:
                return of(integer | right);
            case Operation::bit_xor:
                return of(integer ^ right);
            case Operation::shift_left:
                return shifts ? of(static_cast<__int128_t>(bits << right)) : Operand();
            default:
                return shifts ? of(integer >> right) : Operand();
        }
    }
};

Condition::Condition(const Expression& expression, const EventClass& event_class) : expression_(&expression) {
    if (expression.operation == Operation::field) {
        if (const auto index = event_class.type->find(expression.text))
            field_ = &event_class.fields()[*index];
    }
    for (const Expression& operand : expression.operands) {
        operands_.emplace_back(operand, event_class);
    }
    if (expression.is_comparison()) compile_range();
}

void Condition::compile_range() {
    const Field* field = operands_[0].field_;
    const Expression& constant = expression_->operands[1];
    if (!field || field->place != Field::Place::record || !field->type->is_integer() ||
        constant.operation != Operation::integer) {
        return;
    }
    const bool is_signed = field->type->kind == Kind::signed_integer;
    __int128_t lowest = is_signed ? INT64_MIN : 0;
    __int128_t highest = lowest + UINT64_MAX;
    const Operation operation = expression_->operation;
    if (operation != Operation::less && operation != Operation::at_most) {
        lowest = std::max(lowest, constant.integer + (operation == Operation::greater));
    }
    if (operation != Operation::greater && operation != Operation::at_least) {
        highest = std::min(highest, constant.integer - (operation == Operation::less));
    }
    if (lowest > highest) return;
    range_field_ = field;
    lowest_ = static_cast<std::uint64_t>(lowest);
    span_ = static_cast<std::uint64_t>(highest - lowest);
    excludes_ = operation == Operation::unequal;
}

std::optional<bool> Condition::truth(const Event& event) const {
    if (range_field_) return holds(event);
    const Operation operation = expression_->operation;
    if (expression_->is_comparison()) {
        return operands_[0].evaluate(event).compare(operation, operands_[1].evaluate(event));
    }
    if (operation == Operation::logical_not) {
        const std::optional<bool> inner = operands_[0].truth(event);
        return inner ? std::optional(!*inner) : std::nullopt;
    }
    if (operation == Operation::logical_and || operation == Operation::logical_or) {
        const bool decisive = operation == Operation::logical_or;
        const std::optional<bool> left = operands_[0].truth(event);
        if (left == decisive) return decisive;
        const std::optional<bool> right = operands_[1].truth(event);
        return right == decisive || left ? right : std::nullopt;
    }
    const Operand result = evaluate(event);
    if (!result.value) return std::nullopt;
    return result.is_number() ? result.real() != 0 : !result.is_text() || !result.value.as_text().empty();
}

Condition::Operand Condition::evaluate(const Event& event) const {
    using enum Operation;
    const Operation operation = expression_->operation;
    switch (operation) {
        case integer:
            return Operand::of(expression_->integer);
        case real:
            return Value::real(expression_->real);
        case text:
            return Value::text(expression_->text);
        case field:
            return field_ ? event[*field_] : Value();
        case pid:
            return Operand::of_id(event.pid);
        case tid:
            return Operand::of_id(event.tid);
        case cpu:
            return Operand::of_id(event.cpu);
        case time:
            return event.time == no_time ? Operand() : Operand::of(event.time);
        case name:
            return Value::text(event.event_class->name);
        case thread:
            return event.thread_name ? Value::text(*event.thread_name) : Value();
        case member:
            return operands_[0].evaluate(event).value.member(expression_->text);
        case element: {
            const Value array = operands_[0].evaluate(event).value;
            const Operand index = operands_[1].evaluate(event);
            const bool inside = array.kind() == Kind::array && index.is_whole() && index.integer >= 0 &&
                                index.integer < array.size();
            return inside ? array[static_cast<std::size_t>(index.integer)] : Value();
        }
        case negate:
            return Operand::of(0).calculate(subtract, operands_[0].evaluate(event));
        case complement:
            return Operand::of(-1).calculate(bit_xor, operands_[0].evaluate(event));
        default:
            if (operation >= add) {
                return operands_[0].evaluate(event).calculate(operation, operands_[1].evaluate(event));
            }
            const std::optional<bool> result = truth(event);
            return result ? Operand::of(*result) : Operand();
    }
}

}  // namespace braid::timeline
