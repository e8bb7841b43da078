#pragma once

#include "timeline/catalog.hpp"
#include "timeline/expression.hpp"

namespace braid::timeline {

/// An expression bound to one event class. What the class lacks is unknown, as in SQL: an event passes only
/// if the expression is true whatever the unknown parts are. The expression must outlive this.
class Condition {
public:
    Condition(const Expression& expression, const EventClass& event_class);

    bool holds(const Event& event) const { return truth(event) == Truth::yes; }

private:
    enum class Truth { no, yes, unknown };
    struct Operand;

    void compile_range();
    [[gnu::always_inline]] Truth truth(const Event& event) const {
        if (!range_field_) return general_truth(event);
        const auto number =
            Value::read(range_field_->type, event.record, range_field_->position).as_unsigned();
        return static_cast<Truth>((number - lowest_ <= span_) != excludes_);
    }
    Truth general_truth(const Event& event) const;
    Truth mixed_truth(const Event& event) const;
    __int128_t whole(const Event& event) const;
    __int128_t computed_whole(const Event& event) const;
    Operand evaluate(const Event& event) const;

    const Expression* expression_;
    Expression::Operation operation_;
    const Field* field_ = nullptr;
    std::vector<Condition> operands_;
    /// It and all its parts are integers, which `whole` computes without looking at types.
    bool is_whole_ = false;

    /// The commonest test, an integer in the record against a constant, is one unsigned comparison.
    const Field* range_field_ = nullptr;
    std::uint64_t lowest_ = 0;
    std::uint64_t span_ = 0;
    bool excludes_ = false;
};

/// Throws UsageError for a field that none of `classes` has, or that none could compare as written.
void check_fields(std::string_view source, const Expression& expression,
                  const std::vector<const EventClass*>& classes);

}  // namespace braid::timeline
